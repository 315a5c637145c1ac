package query

import (
	"strings"
	"testing"
)

func describe(findings []Finding) string {
	var texts []string
	for _, f := range findings {
		prefix := [...]string{Includes: "include ", Shell: "shell ", Reads: "read ", Writes: "write ", Uses: "use ",
			Creates: "create "}[f.Kind]
		texts = append(texts, prefix+f.Text)
	}
	return strings.Join(texts, "; ")
}

var statements = []struct {
	dialect    Dialect
	text, want string
}{
	{Standard, "\ufeffdrop table if exists public.a, \"b\" cascade;\r\nTruncate Table c",
		"DROP TABLE public.a; DROP TABLE b; TRUNCATE c"},
	{Standard, "DROP DATABASE ${db}; DROP SCHEMA public CASCADE; DROP OWNED BY app",
		"DROP DATABASE ${db}; DROP SCHEMA public; DROP OWNED BY app"},
	{Standard, "DROP INDEX i; DROP VIEW v; DROP TYPE t; DROP TEMPORARY TABLE t", ""},
	{Standard, "-- DROP TABLE a;\n/* ; DROP TABLE a */ SELECT 'it''s; DROP TABLE a', TRUNCATE(p, 2) FOR UPDATE", ""},
	{Standard, "DELETE FROM a; DELETE FROM b WHERE id = 1; DELETE FROM c LIMIT 1", "DELETE FROM a"},
	{Standard, "DELETE FROM a WHERE 1=1; DELETE FROM b WHERE x = 2 OR (true); DELETE FROM c WHERE 1=1 AND x",
		"DELETE FROM a; DELETE FROM b"},
	{Standard,
		"DELETE FROM a WHERE id > 0 RETURNING *; DELETE FROM b WHERE n LIKE '%'; DELETE FROM c WHERE ${x} = ${x}",
		"DELETE FROM a; DELETE FROM b"},
	{Standard, "UPDATE a SET x = (SELECT y FROM b WHERE z); UPDATE b SET x = 1 WHERE id = 2", "UPDATE a"},
	{Standard, "INSERT INTO a VALUES (1) ON CONFLICT DO UPDATE SET x = 1; GRANT DELETE, TRUNCATE ON a TO b", ""},
	{Standard, "ALTER TABLE a DROP CONSTRAINT k, ALTER x DROP NOT NULL, DROP COLUMN IF EXISTS y",
		"ALTER TABLE a DROP y"},
	{Standard, "ALTER TABLE a ADD FOREIGN KEY (x) REFERENCES b ON DELETE CASCADE", ""},
	{Standard, "CREATE TEMP TABLE t (x int); DELETE FROM t; DROP TABLE T", ""},
	{Postgres, "WITH d AS (DELETE FROM a RETURNING *) SELECT 1; WITH x(n) AS (SELECT 1 WHERE y) DELETE FROM b",
		"DELETE FROM a; DELETE FROM b"},
	{Postgres, "EXPLAIN DELETE FROM a; EXPLAIN (ANALYZE false) DELETE FROM b; EXPLAIN (ANALYZE) DELETE FROM c",
		"DELETE FROM c"},
	{Postgres, "BEGIN; DROP TABLE a; ROLLBACK; BEGIN; DELETE FROM b; COMMIT; ROLLBACK", "DELETE FROM b"},
	{Postgres, "BEGIN; DELETE FROM a; SAVEPOINT s; ROLLBACK TO s; COMMIT", "DELETE FROM a"},
	{Postgres, "CREATE FUNCTION f() AS $x$ BEGIN NULL; DELETE FROM a; END $x$; /* /* */ ; DROP TABLE a */", ""},
	{Postgres, "DO $$ BEGIN FOR r IN (SELECT 1) LOOP EXECUTE 'DROP TABLE ' || r.n; END LOOP; END $$",
		"DROP TABLE ${unknown}"},
	{Postgres, `SELECT '\'; DROP TABLE a; SELECT E'\'; DROP TABLE b'`, "DROP TABLE a"},
	{Postgres, "\\dt\n\\i a.sql\n\\! rm x\nDELETE FROM a \\g", "include a.sql; shell rm x; DELETE FROM a"},
	{MySQL, "# DROP TABLE a;\nSELECT '\\'; DROP TABLE a'\\G /*!40000 DROP DATABASE `b` */; source c.sql;",
		"DROP DATABASE b; include c.sql"},
	{MySQL, "START TRANSACTION; TRUNCATE a; ROLLBACK; BEGIN; DELETE FROM b; ROLLBACK", "TRUNCATE a"},
	{SQLite, ".tables\n.read a.sql\n.once out.csv\nDELETE FROM [a b]", "include a.sql; write out.csv; DELETE FROM a b"},
	{SQLite, ".backup main 'a b.db'\n.save --append b\n.clone c\n.once --bom \"d e\"\n.log off\n.output\n.once -x\n.log f",
		"write a b.db; write b; write c; write d e; write f"},
	{SQLite, ".import --csv --skip 1 'a b.csv' t\n.import '|gunzip <c' t\n.read |cat d\n.once '|sh'\nVACUUM INTO 'e'; VACUUM",
		"read a b.csv; shell gunzip <c; shell cat d; shell sh; write e"},
	{SQLite, "COPY (SELECT a FROM b) TO 'c.csv' (HEADER); COPY b FROM 'd.csv'; COPY b TO '/dev/stdout'",
		"write c.csv; read d.csv; write /dev/stdout"},
	{Postgres, "\\copy a TO out.csv CSV\n\\copy (SELECT 1 FROM a) to 'b c'\n\\copy a from program 'rm x'\n\\copy a to stdout",
		"write out.csv; write b c; shell rm x"},
	{Postgres, "COPY a TO '/on/the/server'; COPY (DELETE FROM b RETURNING *) TO STDOUT; SELECT 1 \\g (format=csv) c\n\\o |tee d",
		"DELETE FROM b; write c; shell tee d"},
	{MySQL, "tee a.log\nSELECT 1\\g", "write a.log"},
	{SQLServer, "USE x\nGO\nIF OBJECT_ID('a') IS NOT NULL DROP TABLE a\nGO\nDROP TABLE #t", "use x; DROP TABLE a"},
}

func TestSQL(t *testing.T) {
	for _, c := range statements {
		if got := describe(SQL(c.dialect, c.text)); got != c.want {
			t.Errorf("%s\n got %q\nwant %q", c.text, got, c.want)
		}
	}
}

func TestMongo(t *testing.T) {
	for text, want := range map[string]string{
		`db.users.deleteMany({ }); db.a.deleteMany({x: 1})`:      "db.users.deleteMany({})",
		`db.getCollection("a").drop(); db.dropDatabase()`:        "db.a.drop(); db.dropDatabase()",
		`db.runCommand({dropDatabase: 1}); load("a.js")`:         "db.runCommand(dropDatabase); include a.js",
		`db.a.updateMany({}, {$set: {x: 1}})`:                    "db.a.updateMany({})",
		"// db.a.drop()\nprint('db.a.drop()'); db.a.dropIndex()": "",
	} {
		if got := describe(Mongo(text)); got != want {
			t.Errorf("%s\n got %q\nwant %q", text, got, want)
		}
	}
}

func TestRedis(t *testing.T) {
	for text, want := range map[string]string{
		"select 1\r\nflushdb async\r\n":                  "FLUSHDB",
		"GET flushall\nDEL a\nREPLICAOF no one":          "",
		"cluster reset hard":                             "CLUSTER RESET",
		`EVAL "return redis.call('flushall')" 0`:         "FLUSHALL",
		`EVAL "redis.call('del',redis.call('keys','*'))`: "DEL *",
	} {
		if got := describe(Redis(text)); got != want {
			t.Errorf("%s\n got %q\nwant %q", text, got, want)
		}
	}
}

// FuzzReaders checks that no text crashes a reader, and that text inside a
// string is never a statement.
func FuzzReaders(f *testing.F) {
	for _, c := range statements {
		f.Add(string(c.dialect), c.text)
	}
	f.Fuzz(func(t *testing.T, dialect string, text string) {
		SQL(Dialect(dialect), text)
		Mongo(text)
		Redis(text)
		if got := SQL(Postgres, "SELECT '"+strings.ReplaceAll(text, "'", "''")+"'"); got != nil {
			t.Errorf("found %v in a string", got)
		}
	})
}
