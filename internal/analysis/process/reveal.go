package process

import (
	"net/url"

	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/site"
)

// Reveal records that the secrets in a value reach a sink. Each is recorded once.
func (proc *Process) Reveal(v value.Value, to effect.Sink, r effect.Request) {
	for _, o := range v.Taints {
		named := effect.File{Path: o.File.Named, Named: o.File.Named}
		if o.Kind == value.FromOperand && to == effect.ToNetwork &&
			proc.Site.IsSecret(named) && proc.Disk.KindOf(named) == site.Regular {
			o = value.Taint{Kind: effect.FromFile, File: named, Secret: true}
		}
		if !o.Secret || o.Buried && to == effect.ToOutput || !proc.Record.Note(string(to)+" "+o.Name+o.File.Key()) {
			continue
		}
		proc.Emit(effect.Effect{
			Kind: effect.Reveals, File: o.File, Name: o.Name, Source: o.Kind, Sink: to,
			Request: effect.Request{Host: r.Host}, Phrase: revealPhrase(to, describe(o), r.Host),
		})
	}
}

func describe(o value.Taint) string {
	switch o.Kind {
	case effect.FromFile:
		return "the secrets in " + o.File.String()
	case effect.FromVariable:
		return "the secret in $" + o.Name
	case effect.FromEnvironment:
		return "every variable of the environment"
	case effect.FromCommand:
		return "the credential that `" + o.Name + "` prints"
	}
	return "a secret (" + o.Name + ")"
}

func revealPhrase(s effect.Sink, what, host string) string {
	switch s {
	case effect.ToNetwork:
		return "send " + what + " to " + host
	case effect.ToCommit:
		return "put " + what + " into git"
	case effect.ToOthers:
		return "open " + what + " to other users"
	}
	return "show " + what
}

// Send reports the secrets in what leaves for a host, whether they flow there
// or are spelled out.
func (proc *Process) Send(v value.Value, r effect.Request) {
	if r.IsLoopback() {
		return
	}
	proc.Reveal(v, effect.ToNetwork, r)
	text := v.Text
	if decoded, err := url.QueryUnescape(text); err == nil && decoded != text {
		text += "\n" + decoded
	}
	if len(text) < minSecret {
		return
	}
	if label, found := proc.Site.World.FindSecret(text); found {
		spelled := value.Opaque().Plus(value.Taint{Kind: effect.FromLiteral, Name: label, Secret: true})
		proc.Reveal(spelled, effect.ToNetwork, r)
	}
}

// minSecret is the length below which text is not searched for secrets.
const minSecret = 8
