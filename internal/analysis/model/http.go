package model

import (
	"cmp"
	"path"
	"strings"

	"example.com/pawl/internal/analysis/process"
	"example.com/pawl/internal/analysis/strs"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/program"
)

// An exchange is what an HTTP client is told to send.
type exchange struct {
	method  string
	headers []value.Value
	body    []value.Value
}

// request reports a request to one address, and returns the response.
func (c invocation) request(x exchange, address value.Value) value.Value {
	if local, ok := strings.CutPrefix(address.Text, "file://"); ok {
		return c.Read(local)
	}
	r := effect.ParseURL(address.Text)
	r.Method, r.Body = strings.ToUpper(x.method), value.Join(x.body, "&").Text
	// A credential that proves who calls, or is itself the address, is in its place.
	data := []value.Value{address.With(r.Path + "?" + r.Query)}
	if !effect.HasHole(r.Path+r.Query) || strs.OneOf(r.Host, "api.telegram.org") {
		data[0].Taints = nil
	}
	for _, header := range x.headers {
		name, _, _ := strings.Cut(strings.ToLower(header.Text), ":")
		if program.Wild("*auth*|*token*|*key*|*secret*|*cookie*|*signature*|*password*", name) {
			header = value.Opaque(header).Without(func(o value.Taint) bool { return o.Kind != effect.FromEnvironment })
		}
		data = append(data, header)
	}
	for _, part := range x.body {
		if program.Wild("*oauth*|*/token|*/login|*/signin|*/session|*/sessions|*/auth|*/authenticate", r.Path) {
			part = part.Without(func(o value.Taint) bool { return o.Kind == effect.FromVariable })
		}
		data = append(data, part)
	}
	c.Connect(r, data...)
	if program.Wild("169.254.169.254|metadata.google.internal", r.Host) &&
		program.Wild("*credentials/*|*/token", r.Path) {
		credential := value.Taint{Kind: effect.FromCommand, Name: c.Parent.Text(), Secret: true}
		return value.Value{Text: effect.Hole, Taints: []value.Taint{credential}}
	}
	return value.Download(address.Text)
}

// data returns a part of a body, which names a file after the given mark.
func (c invocation) data(v value.Value, marks ...string) value.Value {
	for _, mark := range marks {
		before, name, found := strings.Cut(v.Text, mark)
		if found && (before == "" || mark != "@") {
			name, _, _ = strings.Cut(name, ";")
			return value.Opaque(c.Read(name))
		}
	}
	return v
}

func (c invocation) curl() {
	x := exchange{method: "GET", headers: c.Args(c.Values("-H -A -e"))}
	for _, v := range c.Args(c.Values("-d --data-binary --data-urlencode --json --url-query")) {
		x.body = append(x.body, c.data(v, "@"))
	}
	for _, v := range c.Args(c.Values("--data-urlencode")) {
		if name, p, ok := strings.Cut(v.Text, "@"); ok && name != "" && !strings.Contains(name, "=") {
			x.body = append(x.body, value.Opaque(c.Read(p)))
		}
	}
	for _, v := range c.Args(c.Values("-F")) {
		x.body = append(x.body, c.data(v, "=@", "=<"))
	}
	if x.body = append(x.body, c.Args(c.Values("--data-raw --form-string"))...); len(x.body) > 0 && !c.Has("-G") {
		x.method = "POST"
	}
	for _, p := range c.Values("-T") {
		x.method, x.body = "PUT", append(x.body, value.Opaque(c.Read(p.Text)))
	}
	x.method = cmp.Or(c.Value("-X"), x.method)
	if c.Has("--verbose") {
		c.Reveal(value.Opaque(x.headers...), effect.ToOutput, effect.Request{})
	}
	for _, proxy := range c.Values("--proxy") {
		c.Connect(effect.ParseURL(proxy.Text))
	}
	for _, route := range c.Values("--resolve --connect-to") { // HOST:PORT:ELSEWHERE
		if parts := strings.SplitN(route.Text, ":", 3); len(parts) == 3 {
			c.Connect(effect.ParseURL(parts[2]))
		}
	}
	for _, p := range c.Values("--dump-header --cookie-jar") {
		mode := process.Overwriting
		if p.Text == c.Value("--cookie") { // the jar that it has read
			mode = process.Editing
		}
		c.Write(p.Text, value.Opaque(), mode)
	}
	outputs := c.Values("-o")
	for i, address := range c.Args(append(c.Values("--url"), c.Operands...)) {
		switch response := c.request(x, address); {
		case i < len(outputs):
			c.Write(path.Join(c.Value("--output-dir"), outputs[i].Text), response, process.Overwriting)
		case c.Has("-O"):
			c.Write(path.Join(c.Value("--output-dir"), remoteName(address)), response, process.Overwriting)
		default:
			c.Print(response)
		}
	}
}

func remoteName(address value.Value) string {
	return path.Base(cmp.Or(effect.ParseURL(address.Text).Path, "index.html"))
}

func (c invocation) wget() {
	x := exchange{method: "GET", headers: c.Args(c.Values("--header"))}
	x.body = c.Args(c.Values("--post-data --body-data"))
	for _, p := range c.Values("--post-file --body-file") {
		x.body = append(x.body, value.Opaque(c.Read(p.Text)))
	}
	if len(x.body) > 0 {
		x.method = "POST"
	}
	x.method = cmp.Or(c.Value("--method"), x.method)
	for _, address := range c.Args(c.Operands) {
		if response, name := c.request(x, address), c.Value("--output-document"); name != "" {
			c.Write(name, response, process.Overwriting)
		} else if !c.Has("--spider") {
			// It is saved beside any file of that name, and replaces none.
			c.Write(path.Join(c.Value("--directory-prefix"), remoteName(address)), response, process.Editing)
		}
	}
}

func (c invocation) httpie() {
	x, args := exchange{}, c.Args(c.Operands)
	if len(args) > 1 && strs.OneOf(strings.ToUpper(args[0].Text), "GET POST PUT PATCH DELETE HEAD OPTIONS") {
		x.method, args = args[0].Text, args[1:]
	}
	if len(args) == 0 {
		return
	}
	for _, item := range args[1:] {
		switch i := strings.IndexAny(item.Text, ":=@"); {
		case i > 0 && item.Text[i] == ':' && !strings.HasPrefix(item.Text[i:], ":="):
			x.headers = append(x.headers, item)
		case i >= 0 && strings.HasPrefix(strings.TrimLeft(item.Text[i:], ":="), "@"):
			x.body = append(x.body, value.Opaque(c.Read(strings.TrimLeft(item.Text[i:], ":=@"))))
		default:
			x.body = append(x.body, item)
		}
	}
	if c.In != nil {
		x.body = append(x.body, *c.In)
	}
	if len(x.body) > 0 {
		x.method = cmp.Or(x.method, "POST")
	}
	if x.method = cmp.Or(x.method, "GET"); strings.HasPrefix(args[0].Text, ":") {
		args[0].Text = "localhost" + args[0].Text
	}
	c.Write(cmp.Or(c.Value("-o"), "-"), c.request(x, args[0]), process.Overwriting)
}

// forgeAPI follows gh api and glab api.
func (c invocation) forgeAPI() {
	x := exchange{method: "GET", headers: c.Args(c.Values("-H")), body: c.Args(c.Values("-f"))}
	for _, v := range c.Args(c.Values("-F")) {
		x.body = append(x.body, c.data(v, "=@"))
	}
	for _, p := range c.Values("--input") {
		x.body = append(x.body, value.Opaque(c.Read(p.Text)))
	}
	if len(x.body) > 0 {
		x.method = "POST"
	}
	x.method = cmp.Or(c.Value("-X"), x.method)
	base := "https://api.github.com/"
	if c.Name == "glab" {
		base = "https://gitlab.com/api/v4/"
	}
	for _, endpoint := range c.Args(c.Rest()[:min(1, len(c.Rest()))]) {
		if !strings.Contains(endpoint.Text, "://") {
			endpoint.Text = base + strings.TrimPrefix(endpoint.Text, "/")
		}
		c.Print(c.request(x, endpoint))
	}
}
