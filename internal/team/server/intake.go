package server

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/semaphore"

	"example.com/pawl/internal/jsonvalue"
)

const (
	// maxBody is the size of the largest request.
	maxBody    = 16 << 20
	mediumBody = 1 << 20
	smallBody  = 64 << 10 // within which an event names itself

	// maxArriving is the size of all the bodies that are held at once, small ones aside.
	maxArriving = 5 * maxBody

	// valueSize is how many bytes of text take as much memory as one JSON value.
	valueSize = 64
	// turnLimit is how long a request waits for memory.
	turnLimit = 10 * time.Second
)

var (
	errTooLarge = reject(http.StatusRequestEntityTooLarge,
		"the request is larger than %d MiB, or a third of that and not UTF-8", maxBody>>20)
	errTooMany = reject(http.StatusRequestEntityTooLarge, "the request holds more than %d values", jsonvalue.MaxValues)
	errBusy    = reject(http.StatusServiceUnavailable,
		"the team's server has too many large requests under way; try again shortly")
)

// An intake bounds the memory that requests take together. Small ones never wait.
// The others share an allowance while they arrive, and once they are whole they
// take turns with those of their size. So a sender that stalls holds up nobody.
type intake struct {
	arriving      *semaphore.Weighted // in bytes
	medium, large chan struct{}
}

func newIntake() intake {
	return intake{semaphore.NewWeighted(maxArriving), make(chan struct{}, 16), make(chan struct{}, 1)}
}

// read hands use a request's body or, with an error, its beginning.
func (in intake) read(r *http.Request, use func(body []byte, err error)) {
	u := upload{intake: in}
	defer u.leave()
	err := u.fill(r)
	if err == nil {
		use(u.body.Bytes(), nil)
		return
	}
	if _, rejected := errors.AsType[rejection](err); !rejected {
		err = reject(http.StatusBadRequest, "the request cannot be read: %w", err)
	}
	head := bytes.Clone(u.body.Bytes()[:min(u.body.Len(), smallBody)])
	u.leave()
	_, _ = io.Copy(io.Discard, r.Body) // a client that is cut off while it sends never reads the refusal
	use(head, err)
}

// An upload is a request's body, with what it has taken of the intake.
type upload struct {
	intake
	body bytes.Buffer
	held int64 // of the allowance for arriving
	turn chan struct{}
}

func (u *upload) fill(r *http.Request) error {
	size := int(min(r.ContentLength, maxBody+1))
	if size < 0 {
		size = maxBody // for all that is known
	}
	if err := u.readUpTo(r, smallBody); err != nil {
		return err
	}
	if u.body.Len() > smallBody {
		if err := u.makeRoom(r.Context(), size); err != nil {
			return err
		}
		if err := u.readUpTo(r, maxBody); err != nil {
			return err
		}
	}
	if size = u.body.Len(); size > smallBody && !utf8.Valid(u.body.Bytes()) {
		size *= 3 // as it is mended
	}
	commas := bytes.Count(u.body.Bytes(), []byte(",")) // quick, and no fewer than the values
	if commas > jsonvalue.MaxValues && hasTooManyValues(u.body.Bytes()) {
		return errTooMany
	}
	return u.enter(r.Context(), max(size, min(commas*valueSize, maxBody)))
}

// readUpTo reads until the body ends, or is past a size.
func (u *upload) readUpTo(r *http.Request, size int) error {
	if r.ContentLength >= 0 && r.ContentLength <= smallBody { // as nearly all are
		body := make([]byte, r.ContentLength)
		n, err := io.ReadFull(r.Body, body)
		u.body = *bytes.NewBuffer(body[:n])
		return err
	}
	u.body.Grow(int(min(max(r.ContentLength, 0), int64(size))) + bytes.MinRead)
	_, err := u.body.ReadFrom(io.LimitReader(r.Body, int64(size+1-u.body.Len())))
	return err
}

// makeRoom waits until a body of a size may arrive.
func (u *upload) makeRoom(ctx context.Context, size int) error {
	if size > maxBody {
		return errTooLarge
	}
	ctx, cancel := context.WithTimeoutCause(ctx, turnLimit, errBusy)
	defer cancel()
	if u.arriving.Acquire(ctx, int64(size)) != nil {
		return context.Cause(ctx)
	}
	u.held = int64(size)
	return nil
}

// enter waits for the turn that a size needs.
func (u *upload) enter(ctx context.Context, size int) error {
	turn := u.medium
	switch {
	case size > maxBody:
		return errTooLarge
	case size > mediumBody:
		turn = u.large
	}
	if size <= smallBody {
		return nil
	}
	select {
	case turn <- struct{}{}:
		u.turn = turn
		return nil
	case <-time.After(turnLimit):
		return errBusy
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (u *upload) leave() {
	if u.turn != nil {
		<-u.turn
	}
	if u.held > 0 {
		u.arriving.Release(u.held)
	}
	*u = upload{}
}

func hasTooManyValues(body []byte) bool {
	dec := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true),
		jsontext.AllowInvalidUTF8(true))
	for values := 0; values <= jsonvalue.MaxValues; {
		if _, err := dec.ReadToken(); err != nil {
			return false
		}
		if kind, length := dec.StackIndex(dec.StackDepth()); length > 0 && (kind != '{' || length%2 == 0) {
			values++
		}
	}
	return true
}
