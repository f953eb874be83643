package value

import (
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/sluice/sluice/internal/value/digits"
)

// maxPrecision is the most digits that Arrow's widest decimal has.
const maxPrecision = 76

// holder is how a Go type holds a decimal number.
type holder uint8

const (
	notHeld holder = iota
	inInteger
	inFloat
	inString
	inUnscaled // a signed integer that counts the smallest unit of its tag
	inText     // through its marshalers
	inRat
	inCoefficient
)

// coefficient has the layout of shopspring's Decimal: unscaled * 10^exponent.
type coefficient struct {
	unscaled *big.Int // nil is 0
	exponent int32
}

// isCoefficient tells that layout by its fields, and by what its methods make of them.
func isCoefficient(g reflect.Type) bool {
	if g.Kind() != reflect.Struct || g.NumField() != 2 || g.Field(0).Type != reflect.TypeFor[*big.Int]() || g.Field(1).Type.Kind() != reflect.Int32 {
		return false
	}
	d, ok := reflect.NewAt(g, unsafe.Pointer(&coefficient{big.NewInt(-15), -1})).Interface().(interface {
		Coefficient() *big.Int
		Exponent() int32
	})
	return ok && d.Coefficient().Int64() == -15 && d.Exponent() == -1
}

// findHolder notes how t could hold a decimal, and makes it a Decimal if it has the tag.
func (t *Type) findHolder() {
	switch {
	case t.Kind == Int || t.Kind == Uint:
		t.holder = inInteger
	case t.Kind == Float:
		t.holder = inFloat
	case t.Kind == String:
		t.holder = inString
	case t.Go == reflect.TypeFor[big.Rat]():
		t.holder = inRat
	case t.marshaler == nil:
	case isCoefficient(t.Go):
		t.holder = inCoefficient
	case t.Kind == Text || t.Digits != "" && implements(t.Go, ViaText.decoder):
		t.holder = inText
		t.use(ViaText)
	}
	if t.Digits == "" || Pointer <= t.Kind && t.Kind <= Map {
		return
	}
	numbers, unscaled := strings.CutSuffix(strings.ReplaceAll(t.Digits, ", ", ","), ",unscaled")
	precision, scale, _ := strings.Cut(numbers, ",")
	var err1, err2 error
	t.Precision, err1 = strconv.Atoi(precision)
	t.Scale, err2 = strconv.Atoi(strings.TrimSpace(scale))
	switch {
	case err1 != nil || err2 != nil || t.Precision < 1 || t.Precision > maxPrecision || t.Scale < 0 || t.Scale > t.Precision:
		t.refusal = fmt.Errorf("`decimal:%q` is not a number of digits, up to %d, and of places among them, such as 12,2", t.Digits, maxPrecision)
	case unscaled && (!reflect.Zero(t.Go).CanInt() || t.Go == reflect.TypeFor[time.Duration]()):
		t.refuse("has a `decimal` tag with the option unscaled, which is for a signed integer")
	case unscaled:
		t.Kind, t.holder = Decimal, inUnscaled
	case t.holder == notHeld || t.holder == inInteger: // 150 could mean 150.00 or 1.50
		t.refuse("has a `decimal` tag, which is for a decimal type, big.Rat, a float or a string; an integer that counts the smallest unit needs the option unscaled, as in 12,2,unscaled")
	default:
		t.Kind = Decimal
	}
}

// IsDecimal reports whether t is made for decimal numbers, by its tag or by its type.
func (t *Type) IsDecimal() bool { return t.Kind == Decimal || t.holder >= inRat }

// TakesDecimal reports whether t can be set from decimals of the scale.
func (t *Type) TakesDecimal(scale int) bool {
	return t.holder > inInteger || t.holder == inInteger && scale == 0
}

// HoldsUnscaled reports whether t is an integer that counts units of the scale.
func (t *Type) HoldsUnscaled(scale int) bool { return t.holder == inUnscaled && t.Scale == scale }

// SetDecimalBytes is SetDecimal for the result of [DecimalOfBytes].
func (t *Type) SetDecimalBytes(p unsafe.Pointer, raw string, scale int) error {
	d, err := DecimalOfBytes(raw, scale)
	if err != nil {
		return err
	}
	return t.SetDecimal(p, d)
}

// SetDecimal overwrites the value at p. A float gets the nearest that it can hold.
func (t *Type) SetDecimal(p unsafe.Pointer, d Scaled) error {
	if d.isHuge() {
		return errHugeDecimal
	}
	if d.scale < 0 {
		d, _ = d.rescale(0)
	}
	switch small := d.large == nil && d.scale <= 18; {
	case t.holder == inUnscaled:
		return t.setUnscaled(p, d)
	case t.holder == inCoefficient:
		*(*coefficient)(p) = coefficient{d.newInt(), int32(-d.scale)}
	case t.holder == inRat && small:
		*(*big.Rat)(p) = big.Rat{} // its memory may be another record's
		(*big.Rat)(p).SetFrac64(d.small, int64(digits.Powers[d.scale]))
	case t.holder == inRat:
		*(*big.Rat)(p) = big.Rat{}
		(*big.Rat)(p).SetFrac(d.unscaled(), powerOfTen(d.scale))
	case t.holder == inString:
		*(*string)(p) = d.String()
	case t.holder == inFloat && t.Size == 8 && small:
		if *(*float64)(p) = digits.Divide(digits.Magnitude(d.small), digits.Powers[d.scale]); d.small < 0 {
			*(*float64)(p) *= -1
		}
	case t.holder == inInteger && small && t.SetInt(p, d.small < 0, digits.Magnitude(d.small)):
	case t.holder == inText:
		text := d.String()
		return t.Misfit(text, t.unmarshal(p, text))
	default:
		text := d.String()
		return t.Misfit(text, t.parseNumber(p, text))
	}
	return nil
}

func (t *Type) setUnscaled(p unsafe.Pointer, d Scaled) error {
	units, exact := d.rescale(t.Scale)
	if !exact {
		return t.notDecimal(d.String(), errors.New("it has more places"))
	}
	if Store(p, t.Size, uint64(units.small)); units.large != nil || LoadInt(p, t.Size) != units.small {
		return t.Misfit(d.String(), strconv.ErrRange)
	}
	return nil
}

// newInt gives the unscaled value in one allocation, where big.NewInt makes two.
func (d Scaled) newInt() *big.Int {
	if d.large != nil {
		return d.large
	}
	both := new(struct {
		big.Int
		words [64 / strconv.IntSize]big.Word
	})
	return both.SetBits(both.words[:0]).SetInt64(d.small)
}

func (t *Type) parseDecimal(p unsafe.Pointer, text string, style *Style) error {
	d, err := parseDecimal(text, style)
	if err != nil {
		return err
	}
	return t.SetDecimal(p, d)
}

var errPlaces = errors.New("it has more places; round it first")

// DecimalAt gives the Decimal at p with the scale of its tag. It refuses to round.
func (t *Type) DecimalAt(p unsafe.Pointer) (Scaled, error) {
	d, err := t.load(p)
	if err != nil {
		return d, err
	}
	scaled, exact := d.rescale(t.Scale)
	if !exact {
		return d, t.notDecimal(d.String(), errPlaces)
	} else if !scaled.fits(t.Precision) {
		return d, t.notDecimal(d.String(), errors.New("it has more digits"))
	}
	return scaled, nil
}

func (t *Type) notDecimal(text string, cause error) error {
	return fmt.Errorf("%s does not fit `decimal:%q`: %w", Excerpt(text), t.Digits, cause)
}

func (t *Type) load(p unsafe.Pointer) (d Scaled, err error) {
	var room [32]byte
	var text []byte
	switch t.holder {
	case inUnscaled:
		return SmallDecimal(LoadInt(p, t.Size), t.Scale), nil
	case inCoefficient:
		if c := (*coefficient)(p); c.unscaled != nil {
			d = bigDecimal(c.unscaled, -int(c.exponent))
		}
		if d.isHuge() {
			err = errHugeDecimal
		}
		return d, err
	case inRat:
		r := (*big.Rat)(p)
		d, exact := divide(new(big.Int).Mul(r.Num(), powerOfTen(t.Scale)), r.Denom(), t.Scale)
		if !exact {
			return d, t.notDecimal(r.String(), errPlaces)
		}
		return d, nil
	case inFloat: // by the fewest digits that tell it from its neighbours
		text = strconv.AppendFloat(room[:0], t.Float(p), 'e', -1, 8*int(t.Size))
	case inString:
		text = BytesOf(*(*string)(p))
	default:
		if text, err = t.Marshal(p); err != nil {
			return d, err
		}
	}
	if d, err = parseDecimal(StringOf(text), &Style{Decimal: '.'}); err != nil {
		return d, t.notDecimal(string(text), err)
	}
	return d, nil
}
