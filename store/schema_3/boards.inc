/* Step 3 of the schema, as string literals: boards, results and the queue. */
""
