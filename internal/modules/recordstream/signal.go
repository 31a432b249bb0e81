package recordstream

// signal is a condition variable that a select can wait for. Its owner's lock guards it.
type signal struct{ raised chan struct{} }

// next returns a channel that is closed at the next raise.
func (s *signal) next() <-chan struct{} {
	if s.raised == nil {
		s.raised = make(chan struct{})
	}
	return s.raised
}

func (s *signal) raise() {
	if s.raised != nil {
		close(s.raised)
		s.raised = nil
	}
}
