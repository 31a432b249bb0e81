-- A SQLite database as an earlier release left it, after two versions of an application.
CREATE TABLE once (n INTEGER);
CREATE TABLE "pets" (
  "id" INTEGER PRIMARY KEY NOT NULL,
  "mother" INTEGER DEFAULT 1,
  "nick" TEXT,
  CONSTRAINT "petMother" FOREIGN KEY ("mother") REFERENCES "pets" ("id") ON DELETE CASCADE
);
INSERT INTO "pets" VALUES(1,1,'Rex');
CREATE TABLE "telo_schema_migrations" (key TEXT PRIMARY KEY, applied_at TEXT NOT NULL);
INSERT INTO "telo_schema_migrations" VALUES('a','2026-12-31T20:37:07.801Z');
INSERT INTO "telo_schema_migrations" VALUES('b','2026-12-31T20:37:07.830Z');
CREATE TABLE "telo_schema_tombstones" (
	object_key TEXT PRIMARY KEY, kind TEXT NOT NULL, table_name TEXT NOT NULL, name TEXT, definition TEXT NOT NULL,
	missing_since_version TEXT NOT NULL, missing_since_sequence INTEGER NOT NULL, missing_since_at TEXT NOT NULL);
INSERT INTO "telo_schema_tombstones" VALUES('column:pets.nick','column','pets','nick','{"array":false,"name":"nick","nullable":true,"params":{},"primaryKey":false,"type":"text","unique":false}','v2',2,'2026-12-31T20:37:08.088Z');
CREATE TABLE "telo_schema_versions" (
	sequence INTEGER PRIMARY KEY, version TEXT NOT NULL, digest TEXT NOT NULL,
	first_seen_at TEXT NOT NULL, declaration TEXT NOT NULL);
INSERT INTO "telo_schema_versions" VALUES(1,'v1','7bab06be1078109a8960515f214159b7699ad8a752e7c0cbf8b18db6ced667b7','2026-12-31T20:37:07.842Z','{"table:pets":"{\"name\":\"pets\"}","column:pets.id":"{\"array\":false,\"name\":\"id\",\"nullable\":false,\"params\":{},\"primaryKey\":true,\"type\":\"integer\",\"unique\":false}","column:pets.mother":"{\"array\":false,\"default\":1,\"name\":\"mother\",\"nullable\":true,\"params\":{},\"primaryKey\":false,\"type\":\"integer\",\"unique\":false}","column:pets.nick":"{\"array\":false,\"name\":\"nick\",\"nullable\":true,\"params\":{},\"primaryKey\":false,\"type\":\"text\",\"unique\":false}","index:pets.petLine":"{\"columns\":[\"mother\"],\"name\":\"petLine\",\"options\":{\"where\":\"mother > 0\"},\"unique\":false}","foreignKey:pets.petMother":"{\"columns\":[\"mother\"],\"name\":\"petMother\",\"onDelete\":\"cascade\",\"references\":{\"columns\":[\"id\"],\"table\":\"pets\"}}"}');
INSERT INTO "telo_schema_versions" VALUES(2,'v2','2eb05d89c1613c43653bb65bd688b93e1fbb318b27e9d35ebbf42701c4c8f31d','2026-12-31T20:37:08.088Z','{"table:pets":"{\"name\":\"pets\"}","column:pets.id":"{\"array\":false,\"name\":\"id\",\"nullable\":false,\"params\":{},\"primaryKey\":true,\"type\":\"integer\",\"unique\":false}","column:pets.mother":"{\"array\":false,\"default\":1,\"name\":\"mother\",\"nullable\":true,\"params\":{},\"primaryKey\":false,\"type\":\"integer\",\"unique\":false}","index:pets.petLine":"{\"columns\":[\"mother\"],\"name\":\"petLine\",\"options\":{\"where\":\"mother > 0\"},\"unique\":false}","foreignKey:pets.petMother":"{\"columns\":[\"mother\"],\"name\":\"petMother\",\"onDelete\":\"cascade\",\"references\":{\"columns\":[\"id\"],\"table\":\"pets\"}}"}');
CREATE INDEX "petLine" ON "pets" ("mother") WHERE mother > 0;
