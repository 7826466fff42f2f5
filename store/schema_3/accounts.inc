/* Step 3 of the schema, as string literals: accounts, stored sources and quotas. */

/* login, student_number and canvas_id are what a roster said, kept for a gradebook to match on. */
"ALTER TABLE users ADD origin TEXT NOT NULL DEFAULT 'self';"
"ALTER TABLE users ADD display_name TEXT;"
"ALTER TABLE users ADD display_key TEXT;"
"ALTER TABLE users ADD login TEXT;"
"ALTER TABLE users ADD student_number TEXT;"
"ALTER TABLE users ADD canvas_id TEXT;"
"CREATE INDEX users_by_display_name ON users (display_key);"
"CREATE INDEX users_by_full_name ON users (full_name);"

/* The audit log tells who made each account. An import's entry follows its accounts at once. */
"UPDATE users SET origin = 'roster' WHERE id IN (SELECT u.id FROM audit a CROSS JOIN users u"
"  WHERE a.action = 'import_roster' AND " SQL_SECONDS("u.created_at", "a.at") " BETWEEN 0 AND 2);"
"UPDATE users SET origin = 'organiser' WHERE name_key = 'admin'"
"  OR name IN (SELECT json_extract(detail, '$.name') FROM audit WHERE action = 'add_user');"
"UPDATE users SET student_number = name WHERE origin = 'roster' AND name NOT GLOB '*[^0-9]*';"
"UPDATE users SET display_name = name, display_key = name_key;"
"UPDATE users SET display_name = 'user-' || lower(hex(randomblob(3)))"
"  WHERE origin = 'roster' OR name_key GLOB '*[0-9][0-9][0-9][0-9][0-9]*' OR name_key GLOB '*?@?*';"
"UPDATE users SET display_key = display_name WHERE display_name != name;"

/* What a restore must not bring back: tokens' hashes, invitation codes, and erased accounts. */
"CREATE TABLE revoked (what BLOB PRIMARY KEY) WITHOUT ROWID;"
"CREATE TRIGGER tokens_stay_revoked AFTER DELETE ON tokens BEGIN"
"    INSERT OR IGNORE INTO revoked VALUES (old.hash);"
"  END;"
"CREATE TRIGGER invitations_stay_revoked AFTER DELETE ON invitations BEGIN"
"    INSERT OR IGNORE INTO revoked VALUES (old.code);"
"  END;"

/* Each distinct file is stored once, and `files` joins it to its names. */
"CREATE TABLE contents (id INTEGER PRIMARY KEY, hash BLOB NOT NULL UNIQUE, bytes BLOB NOT NULL);"
"CREATE TABLE file_names ("
"  id INTEGER PRIMARY KEY,"
"  submission_id INTEGER NOT NULL REFERENCES submissions,"
"  name TEXT NOT NULL,"
"  content_id INTEGER NOT NULL REFERENCES contents,"
"  UNIQUE (submission_id, name));"
"CREATE INDEX file_names_by_content ON file_names (content_id);"
"INSERT OR IGNORE INTO contents (hash, bytes) SELECT blake2b(bytes), bytes FROM files;"
"INSERT INTO file_names SELECT id, submission_id, name,"
"  (SELECT id FROM contents WHERE hash = blake2b(files.bytes)) FROM files;"
"DROP TABLE files;"
"CREATE VIEW files AS SELECT n.id, n.submission_id, n.name, c.bytes"
"  FROM file_names n JOIN contents c ON c.id = n.content_id;"

/* What the submission added to the database, for the quota. */
"ALTER TABLE submissions ADD stored_bytes INTEGER NOT NULL DEFAULT 0;"
"CREATE INDEX submissions_by_size ON submissions (user_id, submitted_at, stored_bytes);"

/* Set for a batch's candidate, which is on no board and in no contest. The second is the file of a
 * problem that came with it. */
"ALTER TABLE submissions ADD options TEXT;"
"ALTER TABLE submissions ADD sent_problem TEXT;"
