package shuffle

// A Lane is told which stretch of a partition its reducer is in. The stretches are
// numbered from 0 in key order, and each holds whole keys.
type Lane interface {
	Begin(stretch int)
	End() error
}

// laneFeed fills the batches of one of several readers of a partition. They take
// turns at the merge, and one keeps its turn until its key has ended.
type laneFeed struct {
	*partition
	lane           Lane
	batch          batch
	begun, hasTurn bool
}

func (l *laneFeed) next(*batch) *batch {
	b := &l.batch
	if !l.hasTurn {
		if l.begun {
			if b.err = l.lane.End(); b.err != nil {
				return b
			}
		}
		l.turn.Lock()
		l.lane.Begin(l.stretches)
		l.stretches, l.begun = l.stretches+1, true
	}
	l.hasTurn = true
	if l.fill(b); b.err != nil || !b.continues {
		l.endTurn()
	}
	b.finish(&l.layout)
	return b
}

func (l *laneFeed) endTurn() {
	if l.hasTurn {
		l.hasTurn = false
		l.turn.Unlock()
	}
}

func (l *laneFeed) stop() {
	if l.hasTurn {
		l.cancel() // the rest of its key must reach no other reducer
	}
	l.endTurn()
	l.batch.free()
}
