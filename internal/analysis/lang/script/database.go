package script

import "strings"

func openDatabase(m *machine, c call) *object {
	db := &object{class: database}
	if name := strings.ToLower(c.name); strings.Contains(name, "sqlite") || strings.Contains(name, "duckdb") {
		db.texts = c.arg(0, "database").texts
		if len(c.args) == 0 && c.keywords == nil {
			db.texts = []Value{Text(":memory:")}
		}
	} else if file, ok := strings.CutPrefix(c.arg(0).text(), "sqlite://"); ok {
		if file = strings.TrimPrefix(file, "/"); file == "" {
			file = ":memory:"
		}
		db.texts = []Value{Text(file)}
	}
	m.callBack(c, db)
	return db
}

func runSQL(m *machine, c call) *object {
	a := Action{Op: SQL}
	if c.receiver != nil && c.receiver.class == database && c.receiver.texts != nil {
		a.To = c.receiver.only()
	}
	if text := c.arg(0); text.texts != nil {
		m.emitEach(a, text)
	}
	m.callBack(c)
	return &object{}
}

// databaseMethod calls a method that drivers and object mappers have in
// common, or returns nil.
func (m *machine) databaseMethod(c call) *object {
	o := c.receiver
	statement := func(op Op, text string) *object {
		if op == SQL {
			return runSQL(m, call{receiver: o, args: []*object{stringOf(Text(text))}})
		}
		m.emit(Action{Op: op, Target: Text(text)})
		return &object{}
	}
	switch c.name {
	case "execute", "executescript", "executemany", "execute_batch", "exec_driver_sql", "exec_query", "exec", "query",
		"raw", "unsafe", "sql", "$executeRaw", "$executeRawUnsafe", "$queryRaw", "$queryRawUnsafe", "do", "run",
		"prepare":
		if c.arg(0).texts != nil && (o.class == database || c.name != "run" && c.name != "prepare") {
			return runSQL(m, c)
		}
	case "flushall", "flushAll", "flushdb", "flushDb":
		return statement(Redis, strings.ToUpper(c.name))
	case "drop_database", "dropDatabase":
		return statement(Mongo, "db.dropDatabase()")
	case "drop_collection", "dropCollection", "drop":
		if o.class == database {
			return statement(Mongo, "db.collection.drop()")
		}
	case "delete_many", "deleteMany":
		if filter := c.arg(0); c.keywords == nil &&
			(filter.class == absent || filter.fields != nil && len(filter.fields) == 0) {
			return statement(Mongo, "db.collection.deleteMany({})")
		}
	case "drop_all":
		if c.receiver = c.arg(0, "bind"); c.receiver.class == database {
			o = c.receiver
		}
		return statement(SQL, "DROP TABLE *")
	case "update_all":
		if model, ok := wholeModel(o.name, c.name); ok {
			return statement(SQL, "UPDATE "+model+" SET a = 1")
		}
	case "delete", "delete_all", "destroy_all", "truncate":
		if model, ok := wholeModel(o.name, c.name); ok {
			return statement(SQL, "DELETE FROM "+model)
		}
	}
	return nil
}

// wholeModel returns the model of Django, Rails or Laravel whose every row a
// method of the named object changes.
func wholeModel(name, method string) (string, bool) {
	if name == "DB.table()" {
		return "a_table", true
	}
	if method == "delete" {
		model, ok := strings.CutSuffix(name, ".objects.all()")
		return strings.TrimSuffix(model[strings.LastIndexByte(model, '.')+1:], "()"), ok
	}
	model := strings.TrimSuffix(strings.TrimSuffix(name, ".all()"), ".unscoped()")
	return model, model != "" && isConstant(model) && !strings.Contains(model, "(")
}

func cloudClient(_ *machine, c call) *object {
	return &object{class: cloud, texts: c.arg(0, "service_name").texts}
}

// cloudMethod records a call that removes something as the aws command with
// the same meaning.
func (m *machine) cloudMethod(c call) *object {
	service, operation := c.receiver.text(), strings.ReplaceAll(c.name, "_", "-")
	if !strings.HasPrefix(operation, "delete") && !strings.HasPrefix(operation, "terminate-") {
		return c.receiver
	}
	if service == "s3" {
		service = "s3api"
		if operation == "delete" {
			operation = "delete-objects"
		}
	}
	m.emit(Action{Op: Exec, Argv: []Value{Text("aws"), Text(service), Text(operation)}, Captured: true})
	return &object{}
}
