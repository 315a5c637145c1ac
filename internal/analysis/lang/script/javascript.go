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

func javaScriptLibrary(name string) builtin {
	switch name {
	case "require", "import":
		return require
	case "fs.unlink":
		return remove
	case "fs.rm", "Deno.remove":
		return removeAsAsked
	case "fs.rmdir":
		return removeDirectory
	case "fs.remove", "fs.emptyDir", "rimraf", "rimraf.sync", "rimraf.rimraf", "del", "del.deleteAsync":
		return removeTree
	case "fs.rename", "fs.move", "Deno.rename":
		return move
	case "fs.copyFile", "fs.cp", "fs.copy", "Deno.copyFile":
		return copyFile
	case "fs.writeFile", "fs.truncate", "fs.outputFile", "fs.writeJson", "fs.createWriteStream", "Bun.write",
		"Deno.writeTextFile":
		return writeFile
	case "fs.appendFile":
		return appendFile
	case "fs.readFile", "fs.readJson", "fs.createReadStream", "Deno.readTextFile":
		return readFile
	case "fs.open":
		return open
	case "dotenv.config":
		return readDotenv
	case "process.chdir":
		return chdir
	case "fs.chmod":
		return chmod
	case "Bun.file":
		return newPath
	case "path.join":
		return appendPath
	case "path.resolve":
		return joinPath
	case "path.dirname":
		return dirname
	case "os.homedir":
		return home
	case "process.cwd", "Deno.cwd":
		return workingDirectory
	case "fs.mkdtemp", "Deno.makeTempDir":
		return temporary
	case "os.tmpdir":
		return temporaryRoot
	case "fs.glob", "glob", "glob.sync", "glob.glob":
		return glob
	case "fs.readdir":
		return listNames
	case "console.log", "console.error", "console.warn", "console.info", "console.debug", "console.dir",
		"console.table", "process.stdout.write", "process.stderr.write":
		return show
	case "child_process.exec", "execa.execaCommand", "shelljs.exec":
		return childShell
	case "$", "Bun.$", "zx.$", "execa.$":
		return shellTemplate
	case "child_process.spawn", "child_process.execFile", "execa", "execa.execa", "Bun.spawn":
		return childProcess
	case "eval", "Function", "vm.runInThisContext", "vm.runInNewContext":
		return evaluate
	case "fetch", "axios", "got":
		return request
	case "http.request", "https.request", "http.get", "https.get", "net.connect", "net.createConnection", "WebSocket":
		return connect
	case "better-sqlite3", "sqlite3.Database", "bun:sqlite.Database", "sqlite.Database", "mongodb.MongoClient":
		return openDatabase
	case "sql":
		return runSQL
	case "String", "Array.from", "Promise.all", "util.promisify", "path.normalize", "fs.realpath", "url.fileURLToPath":
		return identity
	case "JSON.stringify", "JSON.parse", "Buffer.from", "Object.entries", "Object.values", "Object.fromEntries",
		"Object.assign", "encodeURIComponent", "btoa", "util.inspect", "URLSearchParams", "dotenv.parse":
		return carry
	}
	return httpClient(name, "axios", "got")
}
