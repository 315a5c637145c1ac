package script

func pythonLibrary(name string) builtin {
	switch name {
	case "os.remove", "os.unlink":
		return remove
	case "shutil.rmtree", "distutils.dir_util.remove_tree":
		return removeTree
	case "os.rename", "os.renames", "os.replace", "shutil.move":
		return move
	case "shutil.copy", "shutil.copy2", "shutil.copyfile", "shutil.copytree":
		return copyFile
	case "os.truncate":
		return writeFile
	case "open", "io.open", "codecs.open", "gzip.open", "aiofiles.open":
		return open
	case "pandas.read_csv", "pandas.read_json", "pandas.read_excel", "pandas.read_parquet", "pandas.read_table",
		"pandas.read_pickle", "polars.read_csv", "polars.read_parquet", "numpy.load", "numpy.loadtxt":
		return readFileOrURL
	case "dotenv.dotenv_values":
		return readDotenv
	case "os.chdir":
		return chdir
	case "os.chmod":
		return chmod
	case "pathlib.Path", "pathlib.PurePath", "pathlib.PosixPath", "Path":
		return newPath
	case "os.path.join":
		return joinPath
	case "os.path.expanduser":
		return expandUser
	case "os.path.expandvars":
		return expandVariables
	case "os.path.dirname":
		return dirname
	case "pathlib.Path.home", "Path.home":
		return home
	case "os.getcwd", "pathlib.Path.cwd", "Path.cwd":
		return workingDirectory
	case "tempfile.mkdtemp", "tempfile.mktemp", "tempfile.TemporaryDirectory", "tempfile.NamedTemporaryFile":
		return temporary
	case "tempfile.mkstemp":
		return temporaryPair
	case "tempfile.gettempdir":
		return temporaryRoot
	case "glob.glob", "glob.iglob":
		return glob
	case "os.listdir":
		return listNames
	case "os.scandir":
		return listPaths
	case "os.walk":
		return walk
	case "os.getenv":
		return getenv
	case "print", "pprint.pprint", "pprint.pp", "sys.stdout.write", "sys.stderr.write", "sys.stdout.buffer.write",
		"sys.stdout.writelines", "sys.exit", "logging.info", "logging.warning", "logging.error", "click.echo",
		"rich.print":
		return show
	case "json.dump", "yaml.dump", "yaml.safe_dump", "shutil.copyfileobj":
		return dump
	case "os.system":
		return runCommand
	case "subprocess.run", "subprocess.call", "subprocess.check_call", "subprocess.Popen",
		"asyncio.create_subprocess_shell":
		return subprocess
	case "os.popen", "subprocess.check_output", "subprocess.getoutput", "subprocess.getstatusoutput":
		return captureCommand
	case "os.execvp", "os.execv":
		return replaceProcess
	case "shlex.split": // the line stays whole, and runs as a shell would split it
		return identity
	case "exec", "eval":
		return evaluate
	case "__import__", "importlib.import_module":
		return require
	case "urllib.request.urlopen", "urllib.request.Request", "urllib2.urlopen":
		return request
	case "urllib.request.urlretrieve":
		return downloadFile
	case "socket.create_connection", "socket.socket", "http.client.HTTPConnection", "http.client.HTTPSConnection",
		"smtplib.SMTP":
		return connect
	case "sqlite3.connect", "duckdb.connect", "sqlalchemy.create_engine", "psycopg2.connect", "psycopg.connect",
		"pymongo.MongoClient":
		return openDatabase
	case "boto3.client", "boto3.resource", "boto3.Session().client", "boto3.Session().resource":
		return cloudClient
	case "list", "tuple", "set", "sorted", "reversed", "iter":
		return iterable
	case "map":
		return arrayMap
	case "netrc.netrc":
		return readFromHome(".netrc")
	case "boto3.Session().get_credentials", "boto3.session.Session().get_credentials":
		return readFromHome(".aws/credentials")
	case "str", "dict", "compile", "os.fspath", "os.path.abspath", "os.path.realpath", "os.path.normpath",
		"shlex.quote", "sqlalchemy.text", "text", "textwrap.dedent":
		return identity
	case "repr", "bytes", "next", "enumerate", "zip", "json.dumps", "json.loads", "json.load", "yaml.safe_load",
		"yaml.load", "tomllib.load", "base64.b64encode", "base64.b64decode", "urllib.parse.urlencode",
		"urllib.parse.quote", "re.findall", "re.search", "re.match", "re.sub", "csv.reader":
		return carry
	}
	return httpClient(name, "requests", "httpx", "requests.Session()", "httpx.Client()")
}
