package streaming

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v3"
)

// printHelp is a [cli.HelpPrinterFunc] that spells flags as the manual does, with
// one dash, and keeps them in the order they were declared.
func printHelp(out io.Writer, _ string, command any) {
	c := command.(*cli.Command)
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	choice, heading := "", "Jobs"
	if c == c.Root() {
		choice, heading = " COMMAND [job]", "Commands"
	} else if c.Name == "export" && len(c.Commands) > 0 {
		choice, heading = " SCHEDULER [flow]", "Schedulers"
	} else if len(c.Commands) > 0 {
		choice = " JOB"
	}
	fmt.Fprintf(w, "Usage: %s%s [flags]\n\n%s.\n", c.FullName(), choice, c.Usage)
	if choice != "" {
		fmt.Fprintf(w, "\n%s:\n", heading)
		for _, sub := range c.VisibleCommands() {
			if c == c.Root() {
				fmt.Fprintf(w, "  %s\t%s\n", sub.Name, sub.Usage)
			} else {
				fmt.Fprintf(w, "  %s\n", sub.Name)
			}
		}
		fmt.Fprintln(w, "\nAdd -help after one of these to see its flags.")
	}
	for _, category := range []string{ownCategory, ""} {
		heading := "\n" + strings.TrimSpace("Flags "+category) + ":\n"
		for _, f := range c.VisibleFlags() {
			if f.Names()[0] != "help" && f.(cli.CategorizableFlag).GetCategory() == category {
				fmt.Fprintf(w, "%s  -%s%s\n", heading, f.Names()[0], describeFlag(f.(cli.DocGenerationFlag)))
				heading = ""
			}
		}
	}
	_ = w.Flush()
}

// describeFlag gives what follows a flag's name. The first word in backquotes
// stands for its value.
func describeFlag(f cli.DocGenerationFlag) string {
	value, usage := "", f.GetUsage()
	if parts := strings.SplitN(usage, "`", 3); len(parts) == 3 && f.TakesValue() {
		value, usage = " "+parts[1], strings.Join(parts, "")
	}
	if f.TakesValue() {
		value = cmp.Or(value, " VALUE")
	}
	if text := f.GetDefaultText(); text != "" {
		usage += " (default: " + text + ")"
	}
	return value + "\t" + usage
}
