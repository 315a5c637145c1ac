package script

var pythonLibrary = []libraryEntry{
	{remove, "os.remove os.unlink"},
	{removeTree, "shutil.rmtree distutils.dir_util.remove_tree"},
	{move, "os.rename os.renames os.replace shutil.move"},
	{copyFile, "shutil.copy shutil.copy2 shutil.copyfile shutil.copytree"},
	{writeFile, "os.truncate"},
	{open, "open io.open codecs.open gzip.open aiofiles.open"},
	{readFileOrURL, `pandas.read_csv pandas.read_json pandas.read_excel pandas.read_parquet pandas.read_table
		pandas.read_pickle polars.read_csv polars.read_parquet numpy.load numpy.loadtxt`},
	{readDotenv, "dotenv.dotenv_values"},
	{chdir, "os.chdir"},
	{chmod, "os.chmod"},
	{newPath, "pathlib.Path pathlib.PurePath pathlib.PosixPath Path"},
	{joinPath, "os.path.join"},
	{expandUser, "os.path.expanduser"},
	{expandVariables, "os.path.expandvars"},
	{dirname, "os.path.dirname"},
	{home, "pathlib.Path.home Path.home"},
	{workingDirectory, "os.getcwd pathlib.Path.cwd Path.cwd"},
	{temporary, "tempfile.mkdtemp tempfile.mktemp tempfile.TemporaryDirectory tempfile.NamedTemporaryFile"},
	{temporaryPair, "tempfile.mkstemp"},
	{temporaryRoot, "tempfile.gettempdir"},
	{glob, "glob.glob glob.iglob"},
	{listNames, "os.listdir"},
	{listPaths, "os.scandir"},
	{walk, "os.walk"},
	{getenv, "os.getenv"},
	{show, `print pprint.pprint pprint.pp sys.stdout.write sys.stderr.write sys.stdout.buffer.write
		sys.stdout.writelines sys.exit logging.info logging.warning logging.error click.echo rich.print`},
	{dump, "json.dump yaml.dump yaml.safe_dump shutil.copyfileobj"},
	{runCommand, "os.system"},
	{subprocess, `subprocess.run subprocess.call subprocess.check_call subprocess.Popen
		asyncio.create_subprocess_shell`},
	{captureCommand, "os.popen subprocess.check_output subprocess.getoutput subprocess.getstatusoutput"},
	{replaceProcess, "os.execvp os.execv"},
	{identity, "shlex.split"}, // the line stays whole, and runs as a shell would split it
	{evaluate, "exec eval"},
	{require, "__import__ importlib.import_module"},
	{request, "urllib.request.urlopen urllib.request.Request urllib2.urlopen"},
	{downloadFile, "urllib.request.urlretrieve"},
	{connect, `socket.create_connection socket.socket http.client.HTTPConnection http.client.HTTPSConnection
		smtplib.SMTP`},
	{openDatabase, `sqlite3.connect duckdb.connect sqlalchemy.create_engine psycopg2.connect psycopg.connect
		pymongo.MongoClient`},
	{cloudClient, "boto3.client boto3.resource boto3.Session().client boto3.Session().resource"},
	{iterable, "list tuple set sorted reversed iter"},
	{arrayMap, "map"},
	{readNetrc, "netrc.netrc"},
	{readAWSCredentials, "boto3.Session().get_credentials boto3.session.Session().get_credentials"},
	{identity, `str dict compile os.fspath os.path.abspath os.path.realpath os.path.normpath shlex.quote
		sqlalchemy.text text textwrap.dedent`},
	{carry, `repr bytes next enumerate zip json.dumps json.loads json.load yaml.safe_load yaml.load tomllib.load
		base64.b64encode base64.b64decode urllib.parse.urlencode urllib.parse.quote re.findall re.search re.match
		re.sub csv.reader`},
}
