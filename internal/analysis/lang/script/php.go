package script

var phpLibrary = []libraryEntry{
	{remove, "unlink"},
	{removeTree, "File.deleteDirectory File.cleanDirectory"},
	{move, "rename"},
	{copyFile, "copy"},
	{putContents, "file_put_contents"},
	{readFileOrURL, "file_get_contents file parse_ini_file"},
	{showFile, "readfile"},
	{open, "fopen"},
	{chdir, "chdir"},
	{dirname, "dirname"},
	{workingDirectory, "getcwd"},
	{temporaryRoot, "sys_get_temp_dir"},
	{glob, "glob"},
	{arrayMap, "array_map"},
	{getenv, "getenv"},
	{show, "echo print print_r printf var_dump var_export die dump dd"},
	{runCommand, "system passthru"},
	{captureFirst, "exec shell_exec popen"},
	{evaluate, "eval"},
	{runSQL, "DB.statement DB.unprepared"},
	{dropTables, "Schema.drop Schema.dropIfExists Schema.dropAllTables"},
	{identity, "trim realpath"},
	{carry, "json_encode json_decode base64_encode implode fread fgets stream_get_contents"},
}

func showFile(m *machine, c call) *object { return show(m, call{args: []*object{readFileOrURL(m, c)}}) }

func captureFirst(m *machine, c call) *object { return m.start(c, []*object{c.arg(0)}, true) }

func dropTables(m *machine, _ call) *object {
	return runSQL(m, call{args: []*object{stringOf(Text("DROP TABLE *"))}})
}
