package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/eclusa-data/eclusa/internal/secret"
)

// These have no flag, because other users can read a command line.
const (
	apiKeySetting      = "api-key"
	catalogURLSetting  = "catalog-url"
	lowLatencySetting  = "low-latency-url"
	operatorKeySetting = "operator-key"
	secretKeySetting   = "secret-key"
	temporalKeySetting = "temporal-api-key"
)

var secretNames = []string{apiKeySetting, catalogURLSetting, lowLatencySetting, operatorKeySetting, secretKeySetting, temporalKeySetting}

// fileSuffix makes the setting that names a secret's file.
const fileSuffix = "-file"

func fileSettings() (names []string) {
	for _, name := range secretNames {
		names = append(names, name+fileSuffix)
	}
	return names
}

// secretSource is a secret or its file. A file is read only by the commands that need it.
type secretSource struct {
	name, file string
	value      secret.Text
}

func (s secretSource) isSet() bool { return s.file != "" || !s.value.IsEmpty() }

// findSecrets takes each secret from the first place that has it, in either form.
func findSecrets(places ...func(setting string) string) map[string]secretSource {
	found := map[string]secretSource{}
	for _, name := range secretNames {
		for _, lookUp := range places {
			if !found[name].isSet() {
				found[name] = secretSource{name: name, file: lookUp(name + fileSuffix), value: secret.NewText(strings.TrimSpace(lookUp(name)))}
			}
		}
	}
	return found
}

func (s secretSource) read() (secret.Text, error) {
	if s.file == "" {
		return s.value, nil
	}
	if !s.value.IsEmpty() {
		return secret.Text{}, fmt.Errorf("%s and %s: set only one", s.name, s.name+fileSuffix)
	}
	content, err := os.ReadFile(s.file)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		// Without the path, which may be the secret itself in the wrong variable.
		err = failure.Err
	}
	text := strings.TrimSpace(string(content))
	if err == nil && text == "" {
		err = errors.New("the file is empty")
	}
	if err != nil {
		return secret.Text{}, fmt.Errorf("%s: %w", s.name+fileSuffix, err)
	}
	return secret.NewText(text), nil
}

// secretFlags declares --NOUN-stdin, --NOUN-env and --no-NOUN, which set a field that otherwise stays nil.
// The secret itself has no flag, because other users can read a command line.
func (a *app) secretFlags(cmd *cobra.Command, field **string, noun, meaning string, trim func(string) string) {
	flags := cmd.Flags()
	fromStdin := flags.Bool(noun+"-stdin", false, "read "+meaning+" from standard input")
	variable := flags.String(noun+"-env", "", "read "+meaning+" from the environment variable with this `name`")
	none := flags.Bool("no-"+noun, false, "keep no "+noun)
	cmd.MarkFlagsMutuallyExclusive(noun+"-stdin", noun+"-env", "no-"+noun)
	cmd.PreRunE = func(*cobra.Command, []string) (err error) {
		var text string
		switch {
		case *none:
			*field = &text
			return nil
		case *fromStdin:
			text, err = a.readSecret()
		case flags.Changed(noun + "-env"):
			text = a.Getenv(*variable)
		default:
			return nil
		}
		if text = trim(text); text == "" && err == nil {
			return fmt.Errorf("no %s was given: --%[1]s-stdin reads one from standard input, and --%[1]s-env from the variable that it names", noun)
		}
		*field = &text
		return err
	}
}

func (a *app) readSecret() (string, error) {
	if file, ok := a.Stdin.(*os.File); ok && isTerminal(file) {
		a.notef("Paste the secret, which is not shown, and press Enter")
		typed, err := term.ReadPassword(int(file.Fd()))
		return string(typed), err
	}
	typed, err := io.ReadAll(io.LimitReader(a.Stdin, 1<<20))
	return string(typed), err
}
