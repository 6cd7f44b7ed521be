package config

// HasCreate reports whether hooks.create is set, approved or not.
func (l *Loaded) HasCreate() bool { return len(l.Hooks.Create)+len(l.Withheld.Create) > 0 }

// HasPostCreate reports whether hooks.post-create is set, approved or not.
func (l *Loaded) HasPostCreate() bool { return len(l.Hooks.PostCreate)+len(l.Withheld.PostCreate) > 0 }

// HasPostStart reports whether hooks.post-start is set, approved or not.
func (l *Loaded) HasPostStart() bool { return len(l.Hooks.PostStart)+len(l.Withheld.PostStart) > 0 }

// HasPreRemove reports whether hooks.pre-remove is set, approved or not.
func (l *Loaded) HasPreRemove() bool { return len(l.Hooks.PreRemove)+len(l.Withheld.PreRemove) > 0 }
