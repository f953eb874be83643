package jobdef

// Unasked refuses a parameter or side file that was given and that no field asks
// for. A flow's step is let through: its flags may be meant for other steps.
func (c *Checked) Unasked() error {
	if c.Job.ID != c.Job.Name {
		return nil
	}
	return c.Wiring.Unasked()
}
