package script

func rubyLibrary(name string) builtin {
	switch name {
	case "File.delete", "File.unlink", "FileUtils.rm", "FileUtils.rm_f", "FileUtils.remove", "FileUtils.remove_file",
		"rm", "rm_f":
		return removeAll
	case "FileUtils.rm_rf", "FileUtils.rm_r", "FileUtils.rmtree", "FileUtils.remove_dir", "FileUtils.remove_entry",
		"FileUtils.remove_entry_secure", "rm_rf", "rm_r":
		return removeTree
	case "File.rename", "FileUtils.mv", "FileUtils.move":
		return move
	case "FileUtils.cp", "FileUtils.cp_r", "FileUtils.copy":
		return copyFile
	case "File.write", "File.binwrite", "IO.write", "File.truncate":
		return writeFile
	case "File.read", "File.binread", "File.readlines", "File.foreach", "IO.read", "IO.readlines", "IO.foreach",
		"YAML.load_file":
		return readFile
	case "File.open", "File.new", "open":
		return open
	case "Dir.chdir", "FileUtils.cd":
		return chdir
	case "Pathname", "Pathname.new":
		return newPath
	case "File.join":
		return appendPath
	case "File.expand_path":
		return expandPath
	case "File.dirname":
		return dirname
	case "Dir.home":
		return home
	case "Dir.pwd", "Dir.getwd":
		return workingDirectory
	case "Dir.mktmpdir", "Tempfile.new", "Tempfile.create":
		return temporary
	case "Dir.tmpdir":
		return temporaryRoot
	case "Dir.glob":
		return glob
	case "Dir.children", "Dir.entries":
		return listNames
	case "puts", "print", "p", "pp", "printf", "warn", "abort", "STDOUT.puts", "STDOUT.write", "STDERR.puts",
		"$stdout.puts", "$stdout.write", "$stderr.puts":
		return show
	case "system", "exec", "spawn", "sh", "Kernel.system", "Process.spawn":
		return runCommand
	case "IO.popen", "Open3.capture2", "Open3.capture2e", "Open3.capture3", "Open3.popen3":
		return captureCommand
	case "eval", "instance_eval":
		return evaluate
	case "URI.open", "Net.HTTP.post_form":
		return request
	case "TCPSocket.new", "TCPSocket.open":
		return connect
	case "SQLite3.Database.new", "SQLite3.Database.open", "PG.connect":
		return openDatabase
	case "URI", "URI.parse", "String":
		return identity
	case "JSON.generate", "JSON.pretty_generate", "JSON.dump", "JSON.parse", "YAML.load", "YAML.dump",
		"Base64.encode64", "Base64.strict_encode64":
		return carry
	}
	return httpClient(name, "Net.HTTP", "HTTParty", "Faraday", "RestClient")
}
