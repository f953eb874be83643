package mem

// Strings makes ordinary strings with one allocation for many. Each pins a block
// of up to 16 KiB. The zero value is ready to use.
type Strings struct{ block []byte }

// Copy returns string(b).
func (s *Strings) Copy(b []byte) string {
	if len(b) > cap(s.block)-len(s.block) {
		s.block = make([]byte, 0, max(len(b), min(2*cap(s.block)+64, 16<<10)))
	}
	s.block = append(s.block, b...)
	return String(s.block[len(s.block)-len(b):])
}
