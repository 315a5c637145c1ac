package script

var rubyLibrary = []libraryEntry{
	{removeAll, "File.delete File.unlink FileUtils.rm FileUtils.rm_f FileUtils.remove FileUtils.remove_file rm rm_f"},
	{removeTree, `FileUtils.rm_rf FileUtils.rm_r FileUtils.rmtree FileUtils.remove_dir FileUtils.remove_entry
		FileUtils.remove_entry_secure rm_rf rm_r`},
	{move, "File.rename FileUtils.mv FileUtils.move"},
	{copyFile, "FileUtils.cp FileUtils.cp_r FileUtils.copy"},
	{writeFile, "File.write File.binwrite IO.write File.truncate"},
	{readFile, "File.read File.binread File.readlines File.foreach IO.read IO.readlines IO.foreach YAML.load_file"},
	{open, "File.open File.new open"},
	{chdir, "Dir.chdir FileUtils.cd"},
	{newPath, "Pathname Pathname.new"},
	{appendPath, "File.join"},
	{expandPath, "File.expand_path"},
	{dirname, "File.dirname"},
	{home, "Dir.home"},
	{workingDirectory, "Dir.pwd Dir.getwd"},
	{temporary, "Dir.mktmpdir Tempfile.new Tempfile.create"},
	{temporaryRoot, "Dir.tmpdir"},
	{glob, "Dir.glob"},
	{listNames, "Dir.children Dir.entries"},
	{show, `puts print p pp printf warn abort STDOUT.puts STDOUT.write STDERR.puts $stdout.puts $stdout.write
		$stderr.puts`},
	{runCommand, "system exec spawn sh Kernel.system Process.spawn"},
	{captureCommand, "IO.popen Open3.capture2 Open3.capture2e Open3.capture3 Open3.popen3"},
	{evaluate, "eval instance_eval"},
	{request, "URI.open Net.HTTP.post_form"},
	{connect, "TCPSocket.new TCPSocket.open"},
	{openDatabase, "SQLite3.Database.new SQLite3.Database.open PG.connect"},
	{identity, "URI URI.parse String"},
	{carry, `JSON.generate JSON.pretty_generate JSON.dump JSON.parse YAML.load YAML.dump Base64.encode64
		Base64.strict_encode64`},
}
