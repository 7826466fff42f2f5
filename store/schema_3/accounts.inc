/* Step 3 of the schema, as string literals: accounts, stored sources and quotas. */
""
