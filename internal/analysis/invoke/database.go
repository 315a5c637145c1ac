package invoke

import (
	"slices"
	"strings"

	"example.com/pawl/internal/analysis/lang/database"
	"example.com/pawl/internal/analysis/lang/query"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/program"
)

// database returns the database that a client starts in.
func (c *Invocation) database() database.Database {
	if c.Setting("database") != "" {
		name := value.Join(c.At("database"), "").Text
		safe := c.Is("read_only") || database.IsDisposable(c.Process, name)
		return database.Database{Server: c.Resolve(name, true).Key(), Disposable: safe}
	}
	if c.Setting("database_name") == "" {
		return database.Database{}
	}
	var given value.Value
	if names := c.At("database_name"); len(names) > 0 {
		given = names[0]
	} else if name := c.Setting("database_variable"); c.Vars.IsExported(name) {
		given = c.Getenv(name)
	}
	db := database.Database{Server: c.server(), Name: database.NameIn(given.Text)}
	if given.Text == effect.Hole && len(given.Taints) == 1 {
		db.Name = strings.ToLower(given.Taints[0].Name) // $TEST_DATABASE_URL says what it holds
	}
	if db.Name != given.Text {
		db.Server += " " + given.Text
	}
	if effect.HasHole(given.Text) || slices.ContainsFunc(value.Texts(c.At("server")), effect.HasHole) {
		db.Server = ""
	}
	return db
}

// query follows the statements that a database's client is given, and returns their rows.
func (c *Invocation) query() (rows value.Value) {
	if !c.Described() {
		return rows
	}
	dialect := query.Dialect(c.Setting("dialect"))
	session := &database.Session{Process: c.Process, Database: c.database()}
	for _, source := range c.statements("sql") {
		session.Findings(query.SQL(dialect, source.Text), dialect)
		for _, o := range source.Taints {
			if o.Kind == value.FromQuery && c.Record.Spend(len(o.Name)) {
				session.Findings(query.Composed(dialect, o.Name), dialect)
			}
		}
		rows.Taints = value.Merge(rows.Taints, []value.Taint{{Kind: value.FromQuery, Name: source.Text}})
	}
	for _, source := range c.statements("mongo") {
		session.Findings(query.Mongo(source.Text), dialect)
	}
	if words, stdin := c.Places("redis"); len(words) > 0 {
		session.Findings(query.RedisCommand(program.Texts(words)), dialect)
	} else if stdin {
		session.Findings(query.Redis(c.Stdin().String()), dialect)
	}
	return rows
}

// statements returns the texts in a language, from arguments, files and standard input.
func (c *Invocation) statements(language string) []value.Value {
	args, stdin := c.Places(language)
	sources := c.Args(args)
	if stdin && c.In != nil {
		sources, c.In = append(sources, *c.In), nil
	}
	for _, p := range c.At(language + "_files") {
		sources = append(sources, c.Read(p.Text))
	}
	var texts []value.Value
	for _, source := range sources {
		if text := c.LikelyText(source); c.MayFollow(text) {
			texts = append(texts, source.With(strings.ReplaceAll(text, effect.Hole, "unknown")))
		}
	}
	return texts
}
