package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	xterm "golang.org/x/term"

	"example.com/pawl/internal/term"
)

// await returns what read does, unless the person interrupts first.
func (a *app) await(read func() ([]byte, error)) (string, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return string(data), err
	case <-a.interrupted:
		return "", errors.New("interrupted")
	}
}

func (a *app) readLine() (string, error) {
	return a.await(func() ([]byte, error) {
		line, err := bufio.NewReader(a.stdin).ReadBytes('\n')
		if errors.Is(err, io.EOF) { // the last line may lack its break
			err = nil
		}
		return line, err
	})
}

// confirm asks a yes-or-no question, which only a person at a terminal can answer.
func (a *app) confirm(question string) (bool, error) {
	if !term.IsTerminal(a.stdin) {
		return false, errors.New("there is no terminal to confirm at; pass --yes once you have read the above")
	}
	fmt.Fprintf(a.errOut, "%s [y/N] ", question)
	line, err := a.readLine()
	answer := strings.ToLower(strings.TrimSpace(line))
	return answer == "y" || answer == "yes", err
}

// agree returns nil if the person says yes to a change, or has said so by --yes.
func (a *app) agree(yes bool, question string) (err error) {
	if !yes {
		yes, err = a.confirm(question)
	}
	if yes || err != nil {
		return err
	}
	fmt.Fprintln(a.errOut, "Nothing was changed.")
	return exitStatus(1)
}

// readSecret reads a line, which a terminal does not show.
func (a *app) readSecret(prompt string) (string, error) {
	if !term.IsTerminal(a.stdin) {
		return a.readLine()
	}
	fd := int(a.stdin.(*os.File).Fd())
	state, err := xterm.GetState(fd)
	if err != nil {
		return "", err
	}
	defer xterm.Restore(fd, state) //nolint:errcheck // after an interrupt, the echo is still off
	fmt.Fprint(a.errOut, prompt)
	defer fmt.Fprintln(a.errOut)
	return a.await(func() ([]byte, error) { return xterm.ReadPassword(fd) })
}
