/* Step 3 of the schema, as string literals: contests, classes and uploaded problems. */

/* A class is the members who share a class_key. */
"CREATE TABLE members ("
"  class_key TEXT NOT NULL,"
"  class TEXT NOT NULL,"
"  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,"
"  assistant INTEGER NOT NULL,"
"  PRIMARY KEY (class_key, user_id));"
"CREATE INDEX members_by_user ON members (user_id, assistant, class_key);"

"ALTER TABLE contests ADD class TEXT;"
"ALTER TABLE contests ADD class_key TEXT;"
"ALTER TABLE contests ADD late_penalty REAL NOT NULL DEFAULT 0;"
"ALTER TABLE contests ADD late_until TEXT;"
"ALTER TABLE contests ADD pass_points REAL;"

"ALTER TABLE rejudges ADD contest_id INTEGER REFERENCES contests ON DELETE SET NULL;"

"CREATE TABLE uploads (name TEXT PRIMARY KEY, is_open INTEGER NOT NULL, packed BLOB NOT NULL);"
