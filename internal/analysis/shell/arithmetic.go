package shell

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"example.com/pawl/internal/analysis/lattice"
	"example.com/pawl/internal/analysis/strs"
	"example.com/pawl/internal/analysis/value"
)

// calculate follows an arithmetic expression. Its value is known if those of its operands are.
func (sh *shell) calculate(expr syntax.ArithmExpr) value.Value {
	if !sh.mayNest() {
		return value.Opaque()
	}
	sh.nesting++
	defer func() { sh.nesting-- }()
	switch x := expr.(type) {
	case *syntax.Word:
		return sh.number(sh.text(x))
	case *syntax.ParenArithm:
		return sh.calculate(x.X)
	case *syntax.UnaryArithm:
		return sh.calculateUnary(x)
	case *syntax.BinaryArithm:
		return sh.calculateBinary(x)
	case nil:
	default:
		sh.arithmetic(x)
	}
	return value.Opaque()
}

// number returns the value of an operand, which is a number or the name of a variable.
func (sh *shell) number(operand value.Value) value.Value {
	if name := operand.Certain(); syntax.ValidName(name) {
		if operand = sh.get(name); operand.Certain() == "" {
			return integer(0)
		}
	}
	if _, ok := parseInteger(operand.Certain()); ok || operand.IsFailure() {
		return operand
	}
	sh.forgetAssigned(operand.Text)
	return value.Opaque()
}

func (sh *shell) calculateUnary(x *syntax.UnaryArithm) value.Value {
	operand := sh.calculate(x.X)
	switch x.Op {
	case syntax.Not:
		return operate("==", operand, integer(0))
	case syntax.Minus, syntax.Plus:
		return operate(x.Op.String(), integer(0), operand)
	case syntax.Inc, syntax.Dec:
		changed := operate(x.Op.String()[:1], operand, integer(1))
		sh.store(x.X, changed)
		if x.Post {
			return operand
		}
		return changed
	}
	return value.Opaque()
}

func (sh *shell) calculateBinary(x *syntax.BinaryArithm) value.Value {
	op := x.Op.String()
	if op == "=" {
		return sh.store(x.X, sh.calculate(x.Y))
	}
	left := sh.calculate(x.X)
	switch {
	case op == ",":
		return sh.calculate(x.Y)
	case op == "&&" || op == "||":
		switch holds := truth(left); {
		case holds == lattice.StatusOf(op == "||"):
			return operate("!=", left, integer(0))
		case holds != lattice.Unsure:
			return operate("!=", sh.calculate(x.Y), integer(0))
		}
	case assigns(op):
		return sh.store(x.X, operate(strings.TrimSuffix(op, "="), left, sh.calculate(x.Y)))
	case op != "?":
		return operate(op, left, sh.calculate(x.Y))
	}
	sh.arithmetic(x.Y) // which may not be reached
	return value.Opaque()
}

func assigns(op string) bool { return strings.HasSuffix(op, "=") && !strs.OneOf(op, "== != <= >=") }

// store assigns to the variable that an operand names, and returns the value.
func (sh *shell) store(target syntax.ArithmExpr, v value.Value) value.Value {
	if word, ok := target.(*syntax.Word); ok && syntax.ValidName(word.Lit()) {
		sh.set(word.Lit(), v)
	} else {
		sh.forgetTarget(target)
	}
	return v
}

// operate applies an operator that changes no variable.
func operate(op string, left, right value.Value) value.Value {
	leftText, rightText := left.Certain(), right.Certain()
	if strs.OneOf(op, "== != < <= > >=") {
		leftText, rightText = comparands(left, right)
	}
	a, isLeft := parseInteger(leftText)
	b, isRight := parseInteger(rightText)
	switch {
	case !isLeft || !isRight:
	case op == "+":
		return integer(a + b)
	case op == "-":
		return integer(a - b)
	case op == "*":
		return integer(a * b)
	case op == "/" && b != 0:
		return integer(a / b)
	case op == "%" && b != 0:
		return integer(a % b)
	case a < b && strs.OneOf(op, "< <= !="), a == b && strs.OneOf(op, "== <= >="), a > b && strs.OneOf(op, "> >= !="):
		return integer(1)
	case strs.OneOf(op, "== != < <= > >="):
		return integer(0)
	}
	return value.Opaque()
}

func integer(n int64) value.Value { return value.Literal(strconv.FormatInt(n, 10)) }

// parseInteger takes only plain decimals, since the shells differ on what 010 is.
func parseInteger(text string) (int64, bool) {
	n, err := strconv.ParseInt(text, 10, 64)
	return n, err == nil && strconv.FormatInt(n, 10) == text
}

// truth returns the status of (( v )).
func truth(v value.Value) lattice.Status {
	if n, ok := parseInteger(v.Certain()); ok || v.IsFailure() {
		return lattice.StatusOf(n != 0 || v.IsFailure())
	}
	return lattice.Unsure
}

// arithmetic follows the substitutions in an expression that is not calculated, and
// forgets the variables that it may assign.
func (sh *shell) arithmetic(node syntax.Node) {
	syntax.Walk(node, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Word:
			sh.forgetAssigned(sh.text(n).Text)
			return false
		case *syntax.UnaryArithm:
			if n.Op == syntax.Inc || n.Op == syntax.Dec {
				sh.forgetTarget(n.X)
			}
		case *syntax.BinaryArithm:
			if assigns(n.Op.String()) {
				sh.forgetTarget(n.X)
			}
		}
		return true
	})
}

// forgetAssigned forgets each variable in an expression that is text, as in let "n++", if it may assign any.
func (sh *shell) forgetAssigned(text string) {
	if !strings.Contains(text, "=") && !strings.Contains(text, "++") && !strings.Contains(text, "--") {
		return
	}
	for name := range strings.FieldsFuncSeq(text, func(r rune) bool { return !strs.InName(r) }) {
		sh.forget(name)
	}
}

func (sh *shell) forgetTarget(target syntax.ArithmExpr) {
	word, ok := target.(*syntax.Word)
	if !ok || len(word.Parts) == 0 {
		return
	}
	if element, ok := word.Parts[0].(*syntax.ParamExp); ok && element.Index != nil && element.Param != nil {
		sh.forget(element.Param.Value)
	}
	sh.forget(word.Lit())
}

func (sh *shell) forget(name string) {
	if syntax.ValidName(name) {
		sh.set(name, value.Opaque())
	}
}
