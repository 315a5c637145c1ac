package script

import "strings"

// moduleName returns the module whose functions a JavaScript module shares.
func moduleName(specifier string) string {
	switch specifier = strings.TrimPrefix(specifier, "node:"); specifier {
	case "fs/promises", "fs-extra", "graceful-fs":
		return "fs"
	case "node-fetch":
		return "fetch"
	case "https":
		return "http"
	case "bun":
		return "Bun"
	}
	return specifier
}

// javaScriptLibrary has names without the Sync that many may end in.
var javaScriptLibrary = []libraryEntry{
	{require, "require import"},
	{remove, "fs.unlink"},
	{removeAsAsked, "fs.rm Deno.remove"},
	{removeDirectory, "fs.rmdir"},
	{removeTree, "fs.remove fs.emptyDir rimraf rimraf.sync rimraf.rimraf del del.deleteAsync"},
	{move, "fs.rename fs.move Deno.rename"},
	{copyFile, "fs.copyFile fs.cp fs.copy Deno.copyFile"},
	{writeFile, `fs.writeFile fs.truncate fs.outputFile fs.writeJson fs.createWriteStream Bun.write
		Deno.writeTextFile`},
	{appendFile, "fs.appendFile"},
	{readFile, "fs.readFile fs.readJson fs.createReadStream Deno.readTextFile"},
	{open, "fs.open"},
	{readDotenv, "dotenv.config"},
	{chdir, "process.chdir"},
	{chmod, "fs.chmod"},
	{newPath, "Bun.file"},
	{appendPath, "path.join"},
	{joinPath, "path.resolve"},
	{dirname, "path.dirname"},
	{home, "os.homedir"},
	{workingDirectory, "process.cwd Deno.cwd"},
	{temporary, "fs.mkdtemp Deno.makeTempDir"},
	{temporaryRoot, "os.tmpdir"},
	{glob, "fs.glob glob glob.sync glob.glob"},
	{listNames, "fs.readdir"},
	{show, `console.log console.error console.warn console.info console.debug console.dir console.table
		process.stdout.write process.stderr.write`},
	{childShell, "child_process.exec execa.execaCommand shelljs.exec"},
	{shellTemplate, "$ Bun.$ zx.$ execa.$"},
	{childProcess, "child_process.spawn child_process.execFile execa execa.execa Bun.spawn"},
	{evaluate, "eval Function vm.runInThisContext vm.runInNewContext"},
	{request, "fetch axios got"},
	{connect, "http.request https.request http.get https.get net.connect net.createConnection WebSocket"},
	{openDatabase, "better-sqlite3 sqlite3.Database bun:sqlite.Database sqlite.Database mongodb.MongoClient"},
	{runSQL, "sql"},
	{identity, "String Array.from Promise.all util.promisify path.normalize fs.realpath url.fileURLToPath"},
	{carry, `JSON.stringify JSON.parse Buffer.from Object.entries Object.values Object.fromEntries Object.assign
		encodeURIComponent btoa util.inspect URLSearchParams dotenv.parse`},
}
