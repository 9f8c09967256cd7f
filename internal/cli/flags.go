package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// enumValue reads an API enum as people type it: tenant-admin for TENANT_ADMIN. Empty is unspecified.
func enumValue[E ~int32](noun, text string, names map[int32]string) (E, error) {
	if text == "" {
		return 0, nil
	}
	squash := strings.NewReplacer("-", "", "_", "", " ", "")
	var choices []string
	for value := int32(1); int(value) < len(names); value++ {
		if strings.EqualFold(squash.Replace(names[value]), squash.Replace(text)) {
			return E(value), nil
		}
		choices = append(choices, enumWord(names[value]))
	}
	return 0, fmt.Errorf("unknown %s %q: use one of %s", noun, text, strings.Join(choices, ", "))
}

func enumWord(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "-")) }

func pageFlags(cmd *cobra.Command, size *int32, token *string) {
	cmd.Flags().Int32Var(size, "limit", 50, "how many to list, up to 1000")
	cmd.Flags().StringVar(token, "page", "", "continue from the `token` that the last page printed")
}

func (a *app) noteNextPage(token string) {
	if token != "" && !a.json {
		a.notef("There are more: add --page %s", token)
	}
}

// destructive makes a command ask for --yes.
func destructive(cmd *cobra.Command) *cobra.Command {
	sure := cmd.Flags().Bool("yes", false, "confirm the deletion")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if !*sure {
			return errors.New("this cannot be undone: add --yes to go ahead")
		}
		return nil
	}
	return cmd
}

// firstOrNone reads an optional argument.
func firstOrNone(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

// optionalText declares a flag whose field stays nil unless the flag is given.
func optionalText(cmd *cobra.Command, field **string, name, usage string) {
	cmd.Flags().Func(name, usage, func(value string) error { *field = &value; return nil })
}
