package guard

import (
	"slices"
	"strings"

	"example.com/pawl/internal/audit"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/match"
	"example.com/pawl/internal/effect/site"
	"example.com/pawl/internal/fence"
	"example.com/pawl/internal/policy"
)

// fenceRule begins the rule id of every block, which ends in its action.
const fenceRule = "fence."

// blockStops returns what would have to be granted to lift the blocks that can be.
//
// A folder to write in or a host to reach is opened for any command. The rest is
// worth more, such as a key to read, and is opened only for the same command.
func (x *exchange) blockStops(blocks []fence.Block) (stops []audit.Stop) {
	for _, b := range blocks {
		stop := audit.Stop{Rule: fenceRule + string(b.Action), Opens: b.Scope, What: b.Opening()}
		if b.Action == fence.Write || b.Action == fence.Connect {
			stop.Key = shortDigest(b.Scope)
		} else {
			stop.What += ", in exactly this command"
		}
		if !b.Sealed && !x.isPinned(b) && !slices.Contains(stops, stop) {
			stops = append(stops, stop)
		}
	}
	return stops
}

// openGranted opens the call's fence as far as a person has allowed, and returns
// the blocks that this leaves.
func (x *exchange) openGranted(blocks []fence.Block) []fence.Block {
	if len(x.grants()) == 0 {
		return blocks
	}
	call := x.allowCall()
	for _, g := range x.grants() {
		for _, stop := range g.Stops {
			action, isBlock := strings.CutPrefix(stop.Rule, fenceRule)
			block := fence.Block{Action: fence.Action(action), Scope: stop.Opens}
			if !isBlock || !g.Covers(call, stop) || x.isPinned(block) {
				continue
			}
			x.grant.Open(block)
			x.relyOn(&g)
			blocks = slices.DeleteFunc(blocks, func(b fence.Block) bool {
				return b.Action == block.Action && b.Scope == block.Scope
			})
		}
	}
	return blocks
}

// isPinned reports whether opening a block would lift something managed or a team's.
func (x *exchange) isPinned(b fence.Block) bool {
	required := x.Policy.Fence.Required
	if b.Action == fence.Escalate && required != nil && required.Layer <= policy.Team {
		return true
	}
	opened := effect.Effect{File: effect.File{Path: b.Scope, Named: b.Scope}}
	switch b.Action {
	case fence.Read:
		opened.Kind = effect.Reads
	case fence.Write:
		opened.Kind = effect.Writes
	case fence.Connect:
		opened = effect.Effect{Kind: effect.Connects, Request: effect.ParseURL(b.Scope)}
	}
	return slices.ContainsFunc(x.Policy.StandingRules(x.now), func(rule policy.StandingRule) bool {
		switch {
		case !rule.Pinned || b.Action == fence.Signal:
			return false
		case b.Action == fence.Escalate:
			return true // without the fence, nothing holds the rule
		case b.Action == fence.Dial:
			return len(rule.Connects) > 0
		}
		return rule.Match(site.New(x.World), &opened) != match.No
	})
}
