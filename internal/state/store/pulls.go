package store

// Pull remembers the commits of a pull request that the user has not trusted.
type Pull struct {
	Format
	Number  int      `json:"number"`
	Commits []string `json:"commits"`
	// Marks has, for each commit, what its rebased and cherry-picked copies share with it.
	Marks map[string][]string `json:"marks,omitempty"`
	// Trusted are commits that the user has vouched for, although they may be such copies.
	Trusted []string `json:"trusted,omitempty"`
}

// Pulls is the table of untrusted pull requests, by number.
func (s Store) Pulls() Table[Pull, *Pull] { return Open[Pull](s, "pulls") }
