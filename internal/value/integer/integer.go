// Package integer loads and stores integers whose size is known only at run time.
package integer

import "unsafe"

// Load reads the unsigned integer of size bytes at p.
func Load(p unsafe.Pointer, size uintptr) uint64 {
	switch size {
	case 8:
		return *(*uint64)(p)
	case 4:
		return uint64(*(*uint32)(p))
	case 2:
		return uint64(*(*uint16)(p))
	}
	return uint64(*(*uint8)(p))
}

// Store writes the low size bytes of u at p.
func Store(p unsafe.Pointer, size uintptr, u uint64) {
	switch size {
	case 8:
		*(*uint64)(p) = u
	case 4:
		*(*uint32)(p) = uint32(u)
	case 2:
		*(*uint16)(p) = uint16(u)
	default:
		*(*uint8)(p) = uint8(u)
	}
}
