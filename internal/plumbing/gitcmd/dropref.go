package gitcmd

import "context"

// DropRef deletes a ref, wherever it points. The ref need not exist.
func (g Git) DropRef(ctx context.Context, ref string) error {
	return g.run(ctx, "update-ref", "--no-deref", "-d", ref)
}
