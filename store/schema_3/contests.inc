/* Step 3 of the schema, as string literals: contests and classes. */
""
