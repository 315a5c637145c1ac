package program

import (
	"cmp"
	"slices"
	"strings"

	"example.com/pawl/internal/tomltree"
)

// longestCommand is the most words that the name of a subcommand has.
const longestCommand = 5

type parser struct {
	*Line
	pattern bool // the words are a rule's, where an option may lack its value
	next    int  // the index of the next word
	ended   bool // only operands are left
	loose   bool // the last word was an undeclared option
}

func (p *parser) run() {
	p.next, p.ended = 1, p.styled("plain")
	if p.styled("bare") && len(p.Words) > 1 && !strings.HasPrefix(p.Words[1], "-") {
		p.bare()
	}
	for p.next < len(p.Words) {
		word, loose := p.Words[p.next], p.loose
		p.next++
		p.loose = false
		if loose && !p.ended && !strings.HasPrefix(word, "-") {
			p.doubtful = append(p.doubtful, p.next-1)
		}
		if name, ok := strings.CutPrefix(word, "/"); ok && name != "" && !p.ended && p.styled("slash") {
			word = slashOption(name)
		}
		switch {
		case loose && slices.Contains(p.valued, p.next-1):
		case word == "--" && !p.ended:
			p.ended, p.dashes = true, len(p.typed)+1
		case p.ended || len(word) < 2 || word[0] != '-':
			open := !p.ended && strings.HasPrefix(word, Hole)
			p.mayHideOption = p.mayHideOption || open
			p.operand(Arg{Text: word, Index: p.next - 1, Loose: loose})
		default:
			p.option(word)
		}
	}
}

// slashOption respells what follows the slash of an option such as /C. Git Bash doubles the slash.
func slashOption(name string) string {
	name = strings.TrimPrefix(name, "/")
	letter := min(1, len(name))
	return "-" + strings.ToLower(name[:letter]) + name[letter:]
}

// styled reports whether the program's key "style" has a word.
func (l *Line) styled(style string) bool {
	return len(l.scopes) > 0 && l.scopes[0].table.Get("style").Holds(style)
}

// bare reads "tar czf FILE", where the values follow the whole cluster.
func (p *parser) bare() {
	p.next++
	for _, letter := range p.Words[1] {
		p.add(p.lookup("-" + string(letter)))
	}
}

func (p *parser) operand(arg Arg) {
	if arg.Loose {
		o := &p.Options[len(p.Options)-1]
		o.Value, o.Valued, o.guessed = arg, true, true
	}
	p.typed = append(p.typed, arg)
	p.Operands = append(p.Operands, arg)
	if len(p.scopes) == 0 || p.ended {
		return
	}
	if len(p.Operands) == 1 {
		for name := range strings.FieldsSeq(p.Setting("plain")) {
			p.Plain = p.Plain || name == arg.Text
		}
	}
	if p.Plain {
		return
	}
	if len(p.Operands) <= 2*longestCommand && p.subcommand() {
		return
	}
	p.ended = p.styled("stop") || p.wrapping()
}

// subcommand looks for the subcommand that the operands so far name, leaving
// out those that may be the values of options if it must.
func (p *parser) subcommand() bool {
	if p.enter(p.Operands) {
		return true
	}
	last := len(p.Operands) - 1
	loose := func(a Arg) bool { return a.Loose }
	return slices.ContainsFunc(p.Operands[:last], loose) &&
		p.enter(append(slices.DeleteFunc(slices.Clone(p.Operands[:last]), loose), p.Operands[last]))
}

// enter adds the scope of every command that has the given name, and gives the
// name its usual spelling.
func (p *parser) enter(words []Arg) bool {
	name := ""
	for i, word := range words {
		if i > 0 {
			name += " "
		}
		name += word.Text
	}
	if p.styled("fold") {
		name = strings.ToLower(name)
	}
	found := false
	for _, list := range p.commands(words) {
		for i := range list {
			usual, ok := usualName(list[i].Table, name)
			if !ok {
				continue
			}
			if name != "" && !found {
				name = usual
				p.respell(usual, words[len(words)-1].Index)
			}
			found = true
			p.scopes = append(p.scopes, scope{list[i].Table, len(p.Operands)})
		}
	}
	return found
}

// respell makes the words of a subcommand, which ends at an index, the only operands so far.
func (p *parser) respell(command string, index int) {
	p.Command, p.Operands = command, p.Operands[:0]
	for word := range strings.FieldsSeq(command) {
		p.Operands = append(p.Operands, Arg{Text: word, Index: index})
	}
}

// commands returns the program's commands that the words could name, from its own
// description and from the packs that continue it.
func (p *parser) commands(words []Arg) [2][]tomltree.Value {
	description := p.scopes[0].table
	lists := [2][]tomltree.Value{description.Get("command").Items}
	if len(words) > 0 && description.Get("continued").IsTrue() {
		lists[1] = p.packs.Commands(p.Name, words[0].Text)
	}
	return lists
}

// usualName returns the usual spelling of a command's name, if it has the given
// one. A command that has no name has the empty one.
func usualName(command *tomltree.Table, name string) (string, bool) {
	for i := range command.Entries {
		switch e := &command.Entries[i]; {
		case e.Key != "name" && e.Key != "names":
		case !e.Holds(name):
			return "", false
		case e.Key == "name" && len(e.Items) > 0:
			return e.Items[0].Text, true
		default:
			return name, true
		}
	}
	return "", name == ""
}

// wrapping reports whether the last operand starts a wrapped command.
func (p *parser) wrapping() bool {
	for _, s := range p.scopes {
		if p.rulesOut(s) || s.depth == 0 && p.Command != "" {
			continue
		}
		for _, key := range [...]string{"wraps", "shell", "script"} {
			for place := range strings.FieldsSeq(s.table.Get(key).Text) {
				if n, onwards := position(place); onwards && len(p.Operands) >= s.depth+n {
					return true
				}
			}
		}
	}
	return false
}

func (p *parser) option(word string) {
	name, value, valued := strings.Cut(word, "=")
	long := word[1] == '-'
	if !long && p.styled("go") && len(name) > 2 {
		name, long = "-"+name, true
	}
	d := p.lookup(name)
	isPattern := p.pattern && strings.ContainsAny(name, "|*")
	switch {
	case d.arity == undeclared && p.isCount(word):
		p.add(declaration{names: word, arity: flag})
	case d.arity == undeclared && word == "-h" && p.next == len(p.Words):
		p.add(declaration{names: "-h|--help"})
	case !long && (d.arity == undeclared || len(name) == 2 && !valued) && !isPattern:
		p.cluster(word)
	case valued:
		if value == "" && !long {
			value = "=" // as in cut -d=
		}
		arg := Arg{Text: value, Index: p.next - 1}
		p.Options = append(p.Options, Option{Names: d.names, Value: arg, Valued: true, declared: d})
	default:
		p.add(d)
	}
}

// isCount reports whether a word is a number that the program takes as an option, as in head -20.
func (p *parser) isCount(word string) bool {
	return strings.Trim(word[1:], "0123456789") == "" && p.lookup("-NUM").arity != undeclared
}

// cluster reads short options, of which the last may have a value: -xzfFILE.
func (p *parser) cluster(word string) {
	for i := 1; i < len(word); i++ {
		d := p.lookup("-" + word[i:i+1])
		rest := word[i+1:]
		if rest != "" && (d.arity > flag || rest[0] == '=' || i > 32) {
			value := Arg{Text: cmp.Or(strings.TrimPrefix(rest, "="), rest), Index: p.next - 1}
			p.record(Option{Names: d.names, Value: value, Valued: true, declared: d})
			p.loose = false
			return
		}
		p.add(d)
	}
}

// add records an option, and takes its values from the words that follow.
func (p *parser) add(d declaration) {
	a := d.arity
	p.loose = a == undeclared && !p.pattern
	option := Option{Names: d.names, declared: d}
	for a == several && p.next < len(p.Words) {
		p.next++
		if last := p.Words[p.next-1]; last == ";" || last == "+" && p.Words[p.next-2] == "{}" {
			a = flag
		}
	}
	for ; a >= one && p.next < len(p.Words); a-- {
		if p.pattern && strings.HasPrefix(p.Words[p.next], "-") {
			break
		}
		option.Value, option.Valued = Arg{Text: p.Words[p.next], Index: p.next}, true
		p.next++
	}
	p.record(option)
}

// record keeps an option. After one such as Python's -c, the rest are operands.
func (p *parser) record(option Option) {
	p.Options = append(p.Options, option)
	for name := range strings.FieldsSeq(p.Setting("ends")) {
		p.ended = p.ended || option.Is(name)
	}
}

// undeclared reports whether a word is one option, with no value, that no description knows.
func (p *parser) undeclared(word string) bool {
	isOne := len(word) == 2 && word[0] == '-' || strings.HasPrefix(word, "--")
	return isOne && word != "--" && !strings.Contains(word, "=") && p.lookup(word).arity == undeclared
}

// lookup returns the declaration of an option, from the innermost scope that has
// one. For an undeclared option it holds the given name alone.
func (p *parser) lookup(name string) declaration {
	var abbreviated declaration
	matches := 0
	for _, s := range slices.Backward(p.scopes) {
		for d := range declarations(s.table, name) {
			if among(name, d.names) {
				return d
			}
			abbreviated, matches = d, matches+1
		}
	}
	if matches == 1 && len(name) > 2 && name[1] == '-' && !p.pattern && p.styled("abbreviate") {
		return abbreviated
	}
	return declaration{names: name}
}

// Texts returns the text of each argument.
func Texts(args []Arg) []string {
	texts := make([]string, len(args))
	for i, arg := range args {
		texts[i] = arg.Text
	}
	return texts
}
