package condition

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
	"github.com/shopspring/decimal"

	"example.com/pawl/internal/jsonvalue"
)

// A function takes from least to most arguments.
type function struct {
	name        string
	least, most int
	call        func(args []any) (any, error)
	// fold stands in for call where the second argument is a predicate: it
	// gets the list, and what the predicate gave for each element.
	fold func(list, results []any) (any, error)
}

const many = 100

var functions = [...]function{
	{name: "all", least: 2, most: 2, fold: func(list, results []any) (any, error) {
		kept, err := keep(list, results)
		return len(kept) == len(list), err
	}},
	{name: "any", least: 2, most: 2, fold: func(list, results []any) (any, error) {
		kept, err := keep(list, results)
		return len(kept) > 0, err
	}},
	{name: "none", least: 2, most: 2, fold: func(list, results []any) (any, error) {
		kept, err := keep(list, results)
		return len(kept) == 0, err
	}},
	{name: "one", least: 2, most: 2, fold: func(list, results []any) (any, error) {
		kept, err := keep(list, results)
		return len(kept) == 1, err
	}},
	{name: "count", least: 1, most: 2, fold: func(list, results []any) (any, error) {
		kept, err := keep(list, results)
		return len(kept), err
	}},
	{name: "filter", least: 2, most: 2, fold: func(list, results []any) (any, error) { return keep(list, results) }},
	{name: "find", least: 2, most: 2, fold: find},
	{name: "map", least: 2, most: 2, fold: func(_, results []any) (any, error) { return results, nil }},
	{name: "sum", least: 1, most: 2, fold: sum},

	{name: "len", least: 1, most: 1, call: length},
	{name: "first", least: 1, most: 1, call: func(args []any) (any, error) {
		return lookup(args[0], decimal.NewFromInt(0))
	}},
	{name: "last", least: 1, most: 1, call: func(args []any) (any, error) {
		return lookup(args[0], decimal.NewFromInt(-1))
	}},
	{name: "keys", least: 1, most: 1, call: func(args []any) (any, error) {
		return members(args[0], func(m jsonvalue.Member) any { return m.Key })
	}},
	{name: "values", least: 1, most: 1, call: func(args []any) (any, error) {
		return members(args[0], func(m jsonvalue.Member) any { return m.Value })
	}},

	{name: "min", least: 1, most: many, call: func(args []any) (any, error) { return extreme(args, slices.MinFunc) }},
	{name: "max", least: 1, most: many, call: func(args []any) (any, error) { return extreme(args, slices.MaxFunc) }},
	{name: "abs", least: 1, most: 1, call: func(args []any) (any, error) {
		return apply(toNumber, decimal.Decimal.Abs, args)
	}},
	{name: "ceil", least: 1, most: 1, call: func(args []any) (any, error) {
		return apply(toNumber, decimal.Decimal.Ceil, args)
	}},
	{name: "floor", least: 1, most: 1, call: func(args []any) (any, error) {
		return apply(toNumber, decimal.Decimal.Floor, args)
	}},
	{name: "round", least: 1, most: 1, call: func(args []any) (any, error) {
		d, err := toNumber(args[0])
		return d.Round(0), err
	}},
	{name: "int", least: 1, most: 1, call: func(args []any) (any, error) {
		d, err := toNumber(args[0])
		return d.Truncate(0), err
	}},
	{name: "float", least: 1, most: 1, call: func(args []any) (any, error) { return toNumber(args[0]) }},

	{name: "string", least: 1, most: 1, call: func(args []any) (any, error) { return toKey(args[0]) }},
	{name: "lower", least: 1, most: 1, call: func(args []any) (any, error) {
		return apply(toText, strings.ToLower, args)
	}},
	{name: "upper", least: 1, most: 1, call: func(args []any) (any, error) {
		return apply(toText, strings.ToUpper, args)
	}},
	{name: "trim", least: 1, most: 1, call: func(args []any) (any, error) {
		return apply(toText, strings.TrimSpace, args)
	}},
	{name: "hasPrefix", least: 2, most: 2, call: func(args []any) (any, error) {
		return onText(strings.HasPrefix, args[0], args[1])
	}},
	{name: "hasSuffix", least: 2, most: 2, call: func(args []any) (any, error) {
		return onText(strings.HasSuffix, args[0], args[1])
	}},
	{name: "trimPrefix", least: 2, most: 2, call: func(args []any) (any, error) {
		return onText(strings.TrimPrefix, args[0], args[1])
	}},
	{name: "trimSuffix", least: 2, most: 2, call: func(args []any) (any, error) {
		return onText(strings.TrimSuffix, args[0], args[1])
	}},
	{name: "split", least: 2, most: 2, call: func(args []any) (any, error) {
		return onText(func(text, sep string) []string { return strings.SplitN(text, sep, maxSteps) }, args[0], args[1])
	}},

	{name: "now"}, // the evaluator's own
	{name: "date", least: 1, most: 1, call: func(args []any) (any, error) { return toTime(args[0]) }},
	{name: "duration", least: 1, most: 1, call: func(args []any) (any, error) {
		text, err := toText(args[0])
		if err != nil {
			return nil, err
		}
		return ParseDuration(text)
	}},
}

func findFunction(name string) *function {
	for i := range functions {
		if functions[i].name == name {
			return &functions[i]
		}
	}
	return nil
}

func checkCall(n *ast.BuiltinNode) error {
	switch f := findFunction(n.Name); {
	case f == nil:
		return fmt.Errorf("the function %s is not supported", n.Name)
	case len(n.Arguments) < f.least || len(n.Arguments) > f.most:
		return fmt.Errorf("%s does not take %d arguments", n.Name, len(n.Arguments))
	}
	return nil
}

func (e *evaluator) call(n *ast.BuiltinNode) (result any, err error) {
	switch f := findFunction(n.Name); {
	case f.fold != nil:
		result, err = e.fold(f, n.Arguments)
	case f.call == nil:
		return e.now, nil
	default:
		var args []any
		if args, err = e.all(n.Arguments); err == nil {
			result, err = f.call(args)
		}
	}
	if err != nil {
		return nil, err
	}
	return adopt(result)
}

// fold runs the predicate on every element, so that a malformed one is an error
// wherever it stands in the list.
func (e *evaluator) fold(f *function, args []ast.Node) (any, error) {
	v, err := e.eval(args[0])
	if err != nil {
		return nil, err
	}
	list, err := toList(v)
	results := slices.Clone(list)
	for i := 0; len(args) == 2 && i < len(list) && err == nil; i++ {
		results[i], err = e.with(element, list[i], args[1])
	}
	if err != nil {
		return nil, err
	}
	return f.fold(list, results)
}

func keep(list, results []any) ([]any, error) {
	kept := []any{}
	for i, result := range results {
		holds, err := toBool(result)
		if err != nil {
			return nil, err
		}
		if holds {
			kept = append(kept, list[i])
		}
	}
	return kept, nil
}

func find(list, results []any) (any, error) {
	kept, err := keep(list, results)
	if len(kept) == 0 {
		return nil, err
	}
	return kept[0], nil
}

func sum(_, results []any) (any, error) {
	numbers, err := toNumbers(results)
	return decimal.Sum(decimal.Decimal{}, numbers...), err
}

func toNumbers(values []any) (numbers []decimal.Decimal, err error) {
	numbers = make([]decimal.Decimal, len(values))
	for i := 0; i < len(values) && err == nil; i++ {
		numbers[i], err = toNumber(values[i])
	}
	return numbers, err
}

func extreme(args []any, pick func([]decimal.Decimal, func(a, b decimal.Decimal) int) decimal.Decimal) (any, error) {
	if list, ok := args[0].([]any); ok && len(args) == 1 {
		args = list
	}
	numbers, err := toNumbers(args)
	if len(numbers) == 0 {
		return nil, errors.New("an empty list has no least or greatest element")
	}
	return pick(numbers, decimal.Decimal.Cmp), err
}

func apply[T any](convert func(any) (T, error), f func(T) T, args []any) (any, error) {
	v, err := convert(args[0])
	return f(v), err
}

func length(args []any) (any, error) {
	switch v := args[0].(type) {
	case string:
		return utf8.RuneCountInString(v), nil
	case jsonObject:
		return len(v.Members()), nil
	}
	list, err := toList(args[0])
	return len(list), err
}

func members(v any, part func(jsonvalue.Member) any) ([]any, error) {
	object, err := as[jsonObject](v, "an object")
	if err != nil {
		return nil, err
	}
	parts := make([]any, len(object.Members()))
	for i, m := range object.Members() {
		parts[i] = part(m)
	}
	return adoptAll(parts)
}

// ParseDuration reads a duration as Go spells it, or a number of days: "90m",
// "1h30m", "7d".
func ParseDuration(text string) (time.Duration, error) {
	spelling, scale := text, time.Duration(1)
	if days, ok := strings.CutSuffix(text, "d"); ok {
		spelling, scale = days+"h", 24
	}
	d, err := time.ParseDuration(spelling)
	if err != nil || d*scale/scale != d {
		return 0, fmt.Errorf(`%.40q is not a duration such as "30s", "24h" or "7d"`, text)
	}
	return d * scale, nil
}

// UserWrote names the one function that the environment supplies, as a [Test].
const UserWrote = "user_wrote"

// A Test is a function of a string, or of a number's digits.
type Test func(text string) (bool, error)

func (e *evaluator) test(n *ast.CallNode) (any, error) {
	args, err := e.all([]ast.Node{n.Callee, n.Arguments[0]})
	if err != nil {
		return nil, err
	}
	test, err := as[Test](args[0], "a function")
	if err != nil {
		return nil, err
	}
	text, err := toKey(args[1])
	if err != nil {
		return nil, err
	}
	const searchSteps = 1000 // it reads all that the person wrote
	if err := e.spend(searchSteps); err != nil {
		return nil, err
	}
	return test(text)
}
