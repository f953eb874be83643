package mapreduce

// Sample says which of a split's records are read. The zero value is all of them.
type Sample struct {
	Share float64 // each record's chance, unless 0
	Most  int64   // how many records are looked at, unless 0
	// Unless Hands is 0, records are dealt in turn into that many, and one Hand is read.
	Hand, Hands int64
}
