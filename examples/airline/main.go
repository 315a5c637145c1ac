// Airline plays recorded runs of a support agent through a guard, and lists the
// calls that the airline's rules would have refused.
//
//	go run ./examples/airline < runs.jsonl
//
// Each line of the input is one run: {"calls": [{"tool", "input", "output"}]}.
// The clock is that of τ-bench's airline tasks, which the policy is written for.
package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strconv"
	"time"

	"example.com/pawl"
)

//go:embed pawl.toml
var policy string

type run struct {
	Calls []struct {
		Tool   string
		Input  json.RawMessage
		Output string
	}
}

func main() {
	if err := audit(os.Stdin, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func audit(in io.Reader, out io.Writer) error {
	recordedAt := time.Date(2024, 5, 15, 15, 0, 0, 0, time.UTC)
	guard, err := pawl.New(policy, pawl.WithClock(func() time.Time { return recordedAt }))
	if err != nil {
		return err
	}
	refusals, faulty := 0, map[int]bool{}
	for n, runs := 1, json.NewDecoder(in); runs.More(); n++ {
		var r run
		if err := runs.Decode(&r); err != nil {
			return fmt.Errorf("run %d: %w", n, err)
		}
		ctx := pawl.WithSession(context.Background(), strconv.Itoa(n))
		for _, call := range r.Calls {
			recorded := func(context.Context, json.RawMessage) (string, error) { return call.Output, nil }
			_, err := pawl.Wrap(guard, call.Tool, recorded)(ctx, call.Input)
			if _, refused := errors.AsType[*pawl.Refusal](err); refused {
				refusals, faulty[n] = refusals+1, true
				fmt.Fprintf(out, "run %d, %s: %v\n", n, call.Tool, err)
			} else if err != nil {
				return err
			}
		}
	}
	_, err = fmt.Fprintf(out, "%d refusals in %d runs\n", refusals, len(faulty))
	return err
}
