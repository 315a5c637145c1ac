package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/user"
	"strings"

	"example.com/pawl/internal/team"
	"example.com/pawl/internal/team/client"
)

// Secrets come in variables, since other users can read a command line.
const (
	databaseVariable      = "PAWL_DATABASE_URL"
	tokenVariable         = "PAWL_TOKEN"
	webhookVariable       = "PAWL_WEBHOOK_URL"
	webhookSecretVariable = "PAWL_WEBHOOK_SECRET"
)

func (a *app) membership() (team.Membership, bool) {
	l, err := a.layout()
	if err != nil {
		return team.Membership{}, false
	}
	m, err := team.Load(l)
	return m, err == nil
}

// addCredentials gives a membership the certificates in a file, if one is named,
// and the token from the environment, or else from standard input.
func (a *app) addCredentials(m *team.Membership, caFile string) (err error) {
	if caFile != "" {
		pem, err := os.ReadFile(caFile)
		if err != nil {
			return fmt.Errorf("--ca: %w", err)
		}
		m.CA = string(pem)
	}
	if _, err := client.New(*m); err != nil { // before a token is typed for nothing
		return err
	}
	if m.Token = os.Getenv(tokenVariable); m.Token == "" {
		if m.Token, err = a.readSecret("Token: "); err != nil {
			return err
		}
	}
	if m.Token = strings.TrimSpace(strings.TrimPrefix(m.Token, "\uFEFF")); m.Token == "" {
		return errors.New("a token is needed: set " + tokenVariable + ", or send it on standard input")
	}
	return nil
}

func userName() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return cmp.Or(os.Getenv("USER"), "somebody")
}
