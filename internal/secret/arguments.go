package secret

import "strings"

// arguments finds the secrets of a command that no name marks: those after a
// letter that only the program gives a meaning, or after a keyword.
func (s *scan) arguments() {
	if s.sure && !s.strict {
		return
	}
	text := s.text
	for i := index(text, 0, " -"); i >= 0; i = index(text, i+1, " -") {
		if strings.IndexByte("upaPb-", byteAt(text, i+2)) >= 0 {
			s.option(i + 1)
		}
	}
	const sql = "IDENTIFIED BY "
	for i := index(text, 0, sql+"'"); i >= 0; i = index(text, i+1, sql+"'") {
		s.password(i + len(sql))
	}
	for i := index(text, 0, "pass:"); i >= 0; i = index(text, i+1, "pass:") { // OpenSSL
		if is(byteAt(text, i-1), blank) {
			s.password(i + len("pass:"))
		}
	}
}

// bearerTokens finds the tokens of HTTP's Bearer scheme, with or without their header.
func (s *scan) bearerTokens() {
	const scheme = "Bearer "
	for i := index(s.text, 0, scheme); i >= 0 && (s.strict || !s.sure); i = index(s.text, i, scheme) {
		i += len(scheme)
		if end := skip(s.text, i, word|base64); isSecretValue("access-token", s.text[i:end], asCode) {
			s.add(i, end, "bearer-token")
		}
	}
}

// option handles the option that starts at i.
func (s *scan) option(i int) {
	const shortEnd = len("-p")
	end := until(s.text, i, " \t\n;|&")
	option, next := s.text[i:end], skip(s.text, end, blank)
	if option[1] != '-' && len(option) > shortEnd {
		option, next = option[:shortEnd], i+shortEnd
	}
	if len(option) > shortEnd && option != "--user" && option != "--body" {
		return
	}
	switch programBefore(s.text, i) + " " + option {
	case "curl -u", "curl --user":
		start, end := valueAt(s.text, next, "")
		if user, _, found := strings.Cut(s.text[start:end], ":"); found {
			s.argument(start+len(user)+1, end)
		}
	case "mysql -p", "mysqldump -p", "mysqladmin -p", "mariadb -p":
		if next < end { // apart, the next word is the database
			s.password(next)
		}
	case "sshpass -p", "login -p", "mongosh -p", "redis-cli -a", "sqlcmd -P", "set -b", "set --body":
		s.password(next)
	}
}

// programBefore returns the last word before i, in the same command, that names
// a program or subcommand with a password option.
func programBefore(text string, i int) (program string) {
	const maxCommand = 400
	command := strings.ReplaceAll(text[max(0, i-maxCommand):i], "\\\n", " ")
	for w := range strings.FieldsSeq(command[strings.LastIndexAny(command, "\n;|&")+1:]) {
		switch name := w[strings.LastIndexByte(w, '/')+1:]; name {
		case "curl", "mysql", "mysqldump", "mysqladmin", "mariadb", "sshpass", "login", "mongosh", "redis-cli",
			"sqlcmd", "set":
			program = name
		}
	}
	return program
}

// password adds the word at i, unless it is an option or a redirection.
func (s *scan) password(i int) {
	if strings.IndexByte("-|<>", byteAt(s.text, i)) < 0 {
		s.argument(valueAt(s.text, i, ""))
	}
}

// argument adds a command's password. In a result, which may be a manual or a
// script, that must also look like one.
func (s *scan) argument(start, end int) {
	if v := s.text[start:end]; s.strict && isLiteral(v) || isSecretValue("password", v, asWord) {
		s.add(start, end, "password")
	}
}
