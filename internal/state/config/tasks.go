package config

// Tasks limits the tasks of all the user's repositories together, so only the user's own file can set it.
type Tasks struct {
	// Max is how many tasks may run in the background at once. Zero means no limit.
	Max int `toml:"max"`
}

// ReadTasks reads today's limits from the user's file.
func ReadTasks() (Tasks, error) {
	file, err := ReadFile(UserFile())
	if err != nil {
		return Tasks{}, err
	}
	loaded := Loaded{Settings: Settings{Branch: DefaultBranch}}
	err = loaded.apply(file)
	return loaded.Tasks, err
}

// applyOfRepository applies a project's or a clone's file, without the settings that only the user may choose.
func (l *Loaded) applyOfRepository(file File) error {
	own := l.Tasks
	err := l.apply(file)
	if l.Tasks != own {
		l.Warnings = append(l.Warnings, file.Name+": tasks.max has no effect here; set it in "+UserFile())
	}
	l.Tasks = own
	return err
}
