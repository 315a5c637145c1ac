package secret

import (
	"slices"
	"strings"
)

// minToken is the length of the shortest token with a known shape.
const minToken = 20

// A shape is a kind of token that its issuer made recognisable: a prefix, then
// between min and max characters of a set. A max of 0 sets no bound.
type shape struct {
	prefix   string
	body     class
	min, max int
	label    string
}

// Shapes with the same first character stand together. Where one prefix begins
// another, the longer comes first.
var shapes = []shape{
	{"AKIA", upper | digit, 16, 16, "aws-access-key"},
	{"ASIA", upper | digit, 16, 16, "aws-access-key"},
	{"AIza", slug, 35, 35, "google-api-key"},
	{"AGE-SECRET-KEY-1", upper | digit, 58, 58, "age-key"},
	{"ATATT3", slug | pad, 100, 0, "atlassian-token"},
	{"GOCSPX-", slug, 28, 28, "google-client-secret"},
	{"NRAK-", upper | digit, 27, 27, "new-relic-key"},
	{"PMAK-", slug, 59, 59, "postman-key"},
	{"SG.", word, 60, 70, "sendgrid-key"},
	{"dapi", lower | digit, 32, 32, "databricks-token"},
	{"dckr_pat_", slug, 27, 0, "docker-token"},
	{"discord.com/api/webhooks/", slug | sign, 70, 0, "discord-webhook"},
	{"doo_v1_", alnum, 64, 64, "digitalocean-token"},
	{"dop_v1_", alnum, 64, 64, "digitalocean-token"},
	{"dp.pt.", alnum, 40, 0, "doppler-token"},
	{"dp.st.", word, 40, 0, "doppler-token"},
	{"figd_", slug, 40, 0, "figma-token"},
	{"gho_", alnum, 30, 0, "github-token"},
	{"ghp_", alnum, 30, 0, "github-token"},
	{"ghr_", alnum, 30, 0, "github-token"},
	{"ghs_", alnum, 30, 0, "github-token"},
	{"ghu_", alnum, 30, 0, "github-token"},
	{"github_pat_", slug, 40, 0, "github-token"},
	{"glc_", base64, 32, 0, "grafana-token"},
	{"gldt-", word, 20, 0, "gitlab-token"},
	{"glpat-", word, 20, 0, "gitlab-token"},
	{"glptt-", word, 20, 0, "gitlab-token"},
	{"glrt-", word, 20, 0, "gitlab-token"},
	{"glsa_", slug, 41, 41, "grafana-token"},
	{"gsk_", alnum, 48, 0, "groq-key"},
	{"hf_", alnum, 34, 40, "hugging-face-token"},
	{"hooks.slack.com/services/", alnum | sign, 40, 0, "slack-webhook"},
	{"hvb.", slug, 24, 0, "vault-token"},
	{"hvs.", slug, 24, 0, "vault-token"},
	{"lin_api_", alnum, 40, 40, "linear-key"},
	{"npm_", alnum, 36, 36, "npm-token"},
	{"ntn_", alnum, 40, 0, "notion-token"},
	{"ops_eyJ", base64 | dash, 100, 0, "1password-token"},
	{"pawl_", alnum, 26, 0, "pawl-token"},
	{"pplx-", alnum, 48, 0, "perplexity-key"},
	{"pscale_pw_", word, 32, 0, "planetscale-password"},
	{"pscale_tkn_", word, 32, 0, "planetscale-token"},
	{"pul-", lower | digit, 40, 40, "pulumi-token"},
	{"pypi-AgE", slug, 50, 0, "pypi-token"},
	{"r8_", alnum, 37, 37, "replicate-token"},
	{"rk_live_", alnum, 16, 0, "stripe-key"},
	{"rk_test_", alnum, 16, 0, "stripe-key"},
	{"rubygems_", lower | digit, 48, 48, "rubygems-key"},
	{"sb_secret_", slug, 22, 0, "supabase-key"},
	{"sbp_", lower | digit, 40, 40, "supabase-token"},
	{"shpat_", alnum, 32, 32, "shopify-token"},
	{"shpss_", alnum, 32, 32, "shopify-token"},
	{"sk-ant-", slug, 20, 0, "anthropic-key"},
	{"sk-proj-", slug, 20, 0, "openai-key"},
	{"sk-", slug, 32, 0, "api-key"},
	{"sk_live_", alnum, 16, 0, "stripe-key"},
	{"sk_test_", alnum, 16, 0, "stripe-key"},
	{"sntrys_", base64 | dash, 60, 0, "sentry-token"},
	{"sntryu_", alnum, 64, 64, "sentry-token"},
	{"sq0atp-", slug, 22, 0, "square-token"},
	{"sq0csp-", slug, 43, 0, "square-token"},
	{"tskey-", slug, 30, 0, "tailscale-key"},
	{"whsec_", base64, 24, 0, "webhook-secret"},
	{"xai-", alnum, 60, 0, "xai-key"},
	{"xapp-", slug, 24, 0, "slack-token"},
	{"xoxa-", slug, 20, 0, "slack-token"},
	{"xoxb-", slug, 20, 0, "slack-token"},
	{"xoxp-", slug, 20, 0, "slack-token"},
	{"xoxr-", slug, 20, 0, "slack-token"},
	{"xoxs-", slug, 20, 0, "slack-token"},
	{"ya29.", word, 40, 0, "google-oauth-token"},
}

// tokens finds the known shapes. Each is a long run of a few kinds of
// character, so only such runs are examined.
func (s *scan) tokens() {
	var first *[256]uint8
	for end := 0; end < len(s.text); {
		var i int
		i, end = longRun(s.text, end, minToken, word|sign)
		if i < end && first == nil {
			first = firstShapes()
		}
		for i+minToken <= end {
			next := s.token(i, first[s.text[i]])
			if next == i {
				next = s.nextStart(i)
			}
			i, end = next, max(end, next)
		}
	}
}

// firstShapes maps a character to the position, from 1, of the first shape that starts with it.
func firstShapes() *[256]uint8 {
	var first [256]uint8
	for i := range slices.Backward(shapes) {
		first[shapes[i].prefix[0]] = uint8(i + 1)
	}
	return &first
}

// nextStart returns the next place after i at which a token could begin: after
// punctuation, or after an escape that ends in a letter or digit.
func (s *scan) nextStart(i int) int {
	if i > 0 {
		switch s.text[i-1] {
		case '\\':
			return i + 1
		case '%':
			return i + 2
		}
	}
	return skip(s.text, i, alnum) + 1
}

// token records the token that starts at i, if any, and returns its end.
func (s *scan) token(i int, first uint8) int {
	rest := s.text[i:min(len(s.text), i+maxSecret)]
	if n := webToken(rest); n > 0 {
		s.add(i, i+n, "jwt")
		return i + n
	}
	if first == 0 {
		return i
	}
	for k := int(first) - 1; k < len(shapes) && shapes[k].prefix[0] == rest[0]; k++ {
		sh := &shapes[k]
		if !strings.HasPrefix(rest, sh.prefix) {
			continue
		}
		if n := sh.length(rest, s.strict); n > 0 {
			s.add(i, i+n, sh.label)
			return i + n
		}
	}
	return i
}

// length returns that of the token at the start of a text that has the prefix, or 0.
func (sh *shape) length(text string, strict bool) int {
	const probe = 256 // enough to judge by, and a bound on the work that a near miss costs
	head := text[:min(len(text), len(sh.prefix)+probe)]
	end := skip(head, len(sh.prefix), sh.body)
	body := strings.TrimRight(head[len(sh.prefix):end], ".")
	switch {
	case len(body) < sh.min, sh.max > 0 && len(body) > sh.max:
		return 0
	case end < len(head) && is(head[end], alnum):
		return 0
	case !strict && isFiller(body), sh.body&(dash|dot) != 0 && isPhrase(body):
		return 0
	}
	return len(strings.TrimRight(text[:skip(text, end, sh.body)], "."))
}

// webToken returns the length of the signed JSON Web Token that starts a text, or 0.
func webToken(text string) int {
	const maxHeader, minSignature = 1024, 16
	if !strings.HasPrefix(text, "eyJ") {
		return 0
	}
	header := skip(text[:min(len(text), maxHeader)], 0, slug)
	if !strings.HasPrefix(text[header:], ".eyJ") {
		return 0
	}
	claims := skip(text, header+1, slug)
	if !strings.HasPrefix(text[claims:], ".") {
		return 0
	}
	if end := skip(text, claims+1, slug); end-claims > minSignature {
		return end
	}
	return 0
}

// privateKeys finds the bodies of PEM and PGP private keys, however their lines
// are quoted or numbered. A header without a body, as in a parser, is not a key.
func (s *scan) privateKeys() {
	const marker = "PRIVATE KEY"
	for i := index(s.text, 0, marker); i >= 0; i = index(s.text, i, marker) {
		before := s.text[max(0, i-len("-----BEGIN SSH2 ENCRYPTED ")):i]
		i += len(marker)
		if !strings.Contains(before, "BEGIN ") {
			continue
		}
		if start, end := keyBody(s.text, i); start < end {
			s.add(start, end, "private-key")
			i = end
		}
	}
}

// keyBody returns the place of the lines of base64 that follow i.
func keyBody(text string, i int) (start, end int) {
	const minLine, maxGap = 32, 200 // a gap holds headers, or a file name and line number
	for {
		window := text[:min(len(text), i+maxGap+minLine)]
		footer := index(window, i, "--END ")
		if footer >= 0 {
			window = window[:footer]
		}
		from, to := longRun(window, i, minLine, base64)
		for end == 0 && from < to && !couldStartKey(text[from:to]) {
			from, to = longRun(window, to, minLine, base64)
		}
		switch {
		case from == to && footer >= 0 && end > 0:
			return start, lastLine(window, end)
		case from == to:
			return start, end
		case end == 0 && text[from-1] == '\\':
			start = from + 1
		case end == 0:
			start = from
		}
		end = skip(text, to, base64)
		i = end
	}
}

// couldStartKey tells a key's first line from a hash, a path or a long name. Base64 is about two
// fifths capitals, where a name has one to a word.
func couldStartKey(run string) bool {
	capitals := 0
	for i := range len(run) {
		if is(run[i], upper) {
			capitals++
		}
	}
	isName := classesOf(run) == letter && capitals*4 <= len(run)
	return capitals > 0 && !isName
}

// lastLine returns the end of the short line, if any, between i and a key's footer.
func lastLine(text string, i int) int {
	const minLine = 4
	for {
		from, to := longRun(text, i, minLine, base64)
		if from == to {
			return i
		}
		i = to
	}
}

// urlPasswords finds the password in scheme://user:password@host.
func (s *scan) urlPasswords() {
	for i := index(s.text, 0, "://"); i >= 0; i = index(s.text, i, "://") {
		i += len("://")
		start, end := urlPassword(s.text[i:])
		s.guessPassword(i+start, i+end)
	}
}

// urlPassword returns the place of the password in what follows a URL's scheme,
// or of a token that stands for both user and password.
func urlPassword(rest string) (start, end int) {
	authority := rest[:until(rest, 0, "/ \t\r\n\"'`<>\\,")]
	at := strings.LastIndexByte(authority, '@')
	colon := strings.IndexByte(authority, ':')
	const minAlone = 40 // longer than the public keys that some services put there
	if colon < 0 && at >= minAlone && looksRandom(authority[:at]) {
		return 0, at
	}
	if colon < 0 || at < colon || strings.Contains(authority[:colon], "[") {
		return 0, 0
	}
	return colon + 1, at
}
