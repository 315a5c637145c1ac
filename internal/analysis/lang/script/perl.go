package script

// perlLibrary has names without their package, as they are usually imported.
var perlLibrary = []libraryEntry{
	{removeAll, "unlink"},
	{removeTrees, "rmtree remove_tree"},
	{move, "rename move"},
	{copyFile, "copy"},
	{writeFile, "write_file truncate"},
	{readFile, "read_file read_text"},
	{openPerl, "open"},
	{chdir, "chdir"},
	{appendPath, "catfile catdir"},
	{workingDirectory, "cwd getcwd"},
	{temporary, "tempdir"},
	{globPerl, "glob"},
	{shift, "shift"},
	{printPerl, "print say printf warn die"},
	{runCommand, "system exec"},
	{evaluate, "eval"},
	{request, "get post"},
	{carry, "join sprintf values each readline Dumper encode_json encode_base64"},
	{listArguments, "sort reverse"},
}
