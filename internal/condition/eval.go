package condition

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/expr-lang/expr/ast"
	"github.com/shopspring/decimal"
)

type evaluator struct {
	env   Object
	now   time.Time
	scope []binding // let variables and the current element, innermost last
	steps int
}

type binding struct {
	name  string
	value any
}

// element is the name of the current element of a list, as in `any(list, # > 1)`.
const element = "#"

// spend accounts for work, so that no condition runs for long.
func (e *evaluator) spend(steps int) error {
	if e.steps += steps; e.steps > maxSteps {
		return fmt.Errorf("the condition takes more than %d steps", maxSteps)
	}
	return nil
}

func (e *evaluator) eval(node ast.Node) (any, error) {
	v, err := e.dispatch(node)
	if err != nil {
		return nil, err
	}
	return v, e.spend(1 + weight(v))
}

// weight is the work that a large value stands for.
func weight(v any) int {
	switch v := v.(type) {
	case string:
		return len(v) >> 8
	case []any:
		return len(v)
	}
	return 0
}

func (e *evaluator) dispatch(node ast.Node) (any, error) {
	switch n := node.(type) {
	case *ast.NilNode:
		return nil, nil
	case *ast.BoolNode:
		return n.Value, nil
	case *ast.StringNode:
		return n.Value, nil
	case *ast.ConstantNode:
		return n.Value, nil
	case *ast.IdentifierNode:
		return e.variable(n.Value)
	case *ast.PointerNode:
		return e.variable(element)
	case *ast.ArrayNode:
		return e.all(n.Nodes)
	case *ast.MemberNode:
		return e.member(n)
	case *ast.ChainNode:
		return e.optional(n.Node)
	case *ast.UnaryNode:
		return e.unary(n)
	case *ast.BinaryNode:
		return e.binary(n)
	case *ast.BuiltinNode:
		return e.call(n)
	case *ast.CallNode:
		return e.test(n)
	case *ast.PredicateNode:
		return e.eval(n.Node)
	case *ast.ConditionalNode:
		return e.choose(n)
	case *ast.VariableDeclaratorNode:
		value, err := e.eval(n.Value)
		if err != nil {
			return nil, err
		}
		return e.with(n.Name, value, n.Expr)
	}
	return nil, fmt.Errorf("%s is not supported", node)
}

func (e *evaluator) boolean(node ast.Node) (bool, error) {
	v, err := e.eval(node)
	if err != nil {
		return false, err
	}
	return toBool(v)
}

// optional evaluates a node, giving nil where a field is missing.
func (e *evaluator) optional(node ast.Node) (any, error) {
	v, err := e.eval(node)
	if isMissing(err) {
		return nil, nil
	}
	return v, err
}

func (e *evaluator) all(nodes []ast.Node) (values []any, err error) {
	values = make([]any, len(nodes))
	for i := 0; i < len(nodes) && err == nil; i++ {
		values[i], err = e.eval(nodes[i])
	}
	return values, err
}

func (e *evaluator) with(name string, value any, body ast.Node) (any, error) {
	e.scope = append(e.scope, binding{name, value})
	defer func() { e.scope = e.scope[:len(e.scope)-1] }()
	return e.eval(body)
}

func (e *evaluator) variable(name string) (any, error) {
	for _, b := range slices.Backward(e.scope) {
		if b.name == name {
			return b.value, nil
		}
	}
	v, err := e.env.Field(name)
	if err != nil {
		return nil, err
	}
	return adopt(v)
}

func (e *evaluator) choose(n *ast.ConditionalNode) (any, error) {
	holds, err := e.boolean(n.Cond)
	switch {
	case err != nil:
		return nil, err
	case holds:
		return e.eval(n.Exp1)
	}
	return e.eval(n.Exp2)
}

func (e *evaluator) member(n *ast.MemberNode) (any, error) {
	container, err := e.eval(n.Node)
	if err != nil {
		return nil, err
	}
	key, err := e.eval(n.Property)
	if err != nil {
		return nil, err
	}
	v, err := lookup(container, key)
	if missing, ok := err.(*MissingError); ok && missing.Message == "" { //nolint:errorlint // never wrapped
		return nil, &MissingError{n.String() + " is missing"}
	}
	return v, err
}

func lookup(container, key any) (any, error) {
	switch c := container.(type) {
	case nil:
		return nil, &MissingError{}
	case Object:
		name, err := toKey(key)
		if err != nil {
			return nil, err
		}
		field, err := c.Field(name)
		if err != nil {
			return nil, err
		}
		return adopt(field)
	case []any:
		index, ok := key.(decimal.Decimal)
		if !ok || !index.IsInteger() || index.NumDigits() > 9 {
			return nil, fmt.Errorf("a list has no field %s", describe(key))
		}
		return item(c, int(index.IntPart()))
	}
	return nil, fmt.Errorf("%s has no field %s", describe(container), describe(key))
}

// item returns an element of a list, counting from its end if i is negative.
func item(list []any, i int) (any, error) {
	if i < -len(list) || i >= len(list) {
		return nil, &MissingError{fmt.Sprintf("a list of %d has no element %d", len(list), i)}
	}
	return list[(i+len(list))%len(list)], nil
}

func (e *evaluator) unary(n *ast.UnaryNode) (any, error) {
	if n.Operator == "!" || n.Operator == "not" {
		holds, err := e.boolean(n.Node)
		return !holds, err
	}
	v, err := e.eval(n.Node)
	if err != nil {
		return nil, err
	}
	return arithmetic(n.Operator, decimal.Decimal{}, v)
}

func (e *evaluator) binary(n *ast.BinaryNode) (any, error) {
	switch n.Operator {
	case "&&", "and", "||", "or":
		left, err := e.boolean(n.Left)
		if decisive := n.Operator == "||" || n.Operator == "or"; err != nil || left == decisive {
			return left, err
		}
		return e.boolean(n.Right)
	case "??":
		if left, err := e.optional(n.Left); err != nil || left != nil {
			return left, err
		}
		return e.eval(n.Right)
	}

	operand := e.eval
	if isNil(n.Left) || isNil(n.Right) {
		operand = e.optional
	}
	left, err := operand(n.Left)
	if err != nil {
		return nil, err
	}
	right, err := operand(n.Right)
	if err != nil {
		return nil, err
	}
	if re, ok := right.(*regexp.Regexp); ok {
		text, err := toText(left)
		return re.MatchString(text), err
	}
	isEquality := n.Operator == "==" || n.Operator == "!="
	if isEquality && (left == nil || right == nil) && (mayBeNil(n.Left) || mayBeNil(n.Right)) {
		return (left == nil && right == nil) == (n.Operator == "=="), nil
	}
	return operate(n.Operator, left, right)
}

func isNil(node ast.Node) bool {
	_, ok := node.(*ast.NilNode)
	return ok
}

// mayBeNil reports whether the author expects nil here. Anywhere else, a null
// is a value of the wrong type.
func mayBeNil(node ast.Node) bool {
	_, chain := node.(*ast.ChainNode)
	return chain || isNil(node)
}
