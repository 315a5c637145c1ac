package process

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"unicode/utf8"

	"example.com/pawl/internal/jsonvalue"
)

// The limits of an event, far above the largest that an agent sends. With
// [jsonvalue.MaxValues] they bound the memory that reading one can take.
const (
	maxPayload = 64 << 20
	// maxTranslated is for one in another dialect than Claude Code's, which is held several times over.
	maxTranslated = 16 << 20
	// maxGarbled is for one that is not UTF-8, which may triple as it is mended.
	maxGarbled = 8 << 20
)

const (
	smallPayload = 1 << 20   // up to which no shape is costly
	payloadHead  = 64 << 10  // within which an event names itself
	heapGoal     = 256 << 20 // near which garbage is collected at any price
)

// readPayload returns an event's text or, with an error, its beginning.
func readPayload(r io.Reader) ([]byte, error) {
	payload, err := readAll(io.LimitReader(r, maxPayload+1))
	switch {
	case err != nil:
		err = fmt.Errorf("reading the event: %w", err)
	case len(payload) <= smallPayload:
		return payload, nil
	case len(payload) > maxPayload:
		err = fmt.Errorf("the event is larger than %d MB", maxPayload>>20)
	case len(payload) > maxGarbled && !utf8.Valid(payload):
		err = fmt.Errorf("the event is not UTF-8, and larger than %d MB", maxGarbled>>20)
	case countCommas(payload) > jsonvalue.MaxValues:
		err = fmt.Errorf("the event holds more than %d values", jsonvalue.MaxValues)
	default:
		debug.SetMemoryLimit(heapGoal)
		return payload, nil
	}
	return payload[:min(len(payload), payloadHead)], err
}

// readAll is [io.ReadAll] with one step from a small buffer to a large one. Fresh
// memory costs nothing until it is written to, whereas each doubling of a buffer
// would touch new pages.
func readAll(r io.Reader) ([]byte, error) {
	const usual, large = 2 << 10, 256 << 10
	head := make([]byte, usual)
	n, err := io.ReadFull(r, head)
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return head[:n], nil
	}
	if err != nil {
		return head[:n], err
	}
	buffer := bytes.NewBuffer(make([]byte, 0, large))
	buffer.Write(head)
	_, err = buffer.ReadFrom(r)
	return buffer.Bytes(), err
}

// countCommas counts those outside JSON strings. A decoder would remember every
// key on its way, which is the cost to be avoided.
func countCommas(payload []byte) (n int) {
	quoted := false
	for i := 0; i < len(payload); i++ {
		switch c := payload[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case c == ',' && !quoted:
			n++
		}
	}
	return n
}
