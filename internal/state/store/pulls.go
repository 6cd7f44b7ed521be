package store

// Pull remembers the commits of a pull request that the user has not trusted.
type Pull struct {
	Format
	Number  int      `json:"number"`
	Commits []string `json:"commits"`
}

// Pulls is the table of untrusted pull requests, by number.
func (s Store) Pulls() Table[Pull, *Pull] { return Open[Pull](s, "pulls") }
