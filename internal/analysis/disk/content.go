package disk

import (
	"example.com/pawl/internal/analysis/record"
	"example.com/pawl/internal/analysis/value"
	"example.com/pawl/internal/effect"
	"example.com/pawl/internal/effect/site"
)

// Content returns what a file holds by now. What a secret file holds is never loaded.
func (disk *Disk) Content(f effect.File) value.Value {
	switch e, rest := disk.EntryOf(f); {
	case e == nil || e.Kind == site.Absent:
	case rest == "" && e.versions.Members() != nil:
		return record.Pick(disk.record, e.versions)
	case e.Source == nil && (rest == "" || len(e.Content.Taints) > 0):
		return e.Content
	}
	return disk.OnDisk(disk.Original(f))
}

// OnDisk returns what a file held before the call.
func (disk *Disk) OnDisk(f effect.File) value.Value {
	taint := value.Taint{Kind: effect.FromFile, File: f, Secret: disk.site.IsSecret(f)}
	v := value.Opaque().Plus(taint)
	if taint.Secret || f.Local() == "" || site.IsVirtual(f.Path) {
		return v
	}
	if disk.texts == nil {
		disk.texts = map[string]*value.Deferred{}
	}
	if disk.texts[f.Path] == nil {
		disk.texts[f.Path] = value.Defer(func() string {
			text, err := disk.site.World.ReadFile(f.Local(), record.MaxCode+1)
			if err != nil || effect.HasHole(text) {
				return effect.Hole
			}
			disk.record.Spend(len(text))
			return text
		})
	}
	v.Load = disk.texts[f.Path]
	return v
}
