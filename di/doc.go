// Package di fills the tagged fields of structs from a container of bindings.
//
// A struct says what it needs, and stays a plain struct that a test can write as
// a literal:
//
//	type Report struct {
//		Clock  Clock  `inject:""`           // by its own name, else by type
//		store  *Store `inject:""`           // unexported works
//		Region string `inject:"aws.region"` // by this name only
//		Cache  Cache  `inject:",optional"`  // left alone if unbound
//		Rules  []Rule `inject:",all"`       // every binding that is a Rule
//	}
//
// A container says what there is, and fills the struct in place:
//
//	c := di.New()
//	defer c.Close()
//	di.Bind[Clock](c, systemClock{})
//	di.BindName(c, "aws.region", "eu")
//	di.Provide(c, OpenStore)
//	err := c.Inject(&report)
//
// # Finding a binding
//
// A field tagged `inject:""` takes the binding of its name, in any letter case;
// failing that, of its exact type; failing that, the one by-type binding assignable
// to it. With the option "all", that last step gathers every binding assignable to
// the slice's element, named or not, in the order bound. Two assignable bindings, a
// name of the wrong type, and no binding at all are faults. The option "optional"
// excuses a missing binding, never a failing one. Injection overwrites a default,
// and nil can be bound like any value.
//
// # What is filled
//
// A target of [Container.Inject] is filled, and so is a pointer to a struct that is
// bound, or that is a constructor's declared result. Such structs may need each
// other in a cycle. Embedded structs need no tag, at any depth, and a nil embedded
// pointer is allocated if something under it is tagged.
//
// A tagged struct anywhere else (in an untagged field, in a slice, behind the
// interface that a constructor returns) is its maker's to fill, and it is a fault
// if that was not done. [AsIs] on a binding, or `inject:"-"` on the field that holds
// the struct, says that it is finished.
//
// # Overriding and wrapping
//
// Binding a name or a type twice in one container is a fault. To override, bind it
// again in a [Container.Child]. A binding that asks for its own type or name, such
// as a func(Store) Store, wraps instead: it is given the binding that came before
// it, in its own container or a parent, and all others are given the wrapper.
//
// # Faults
//
// Binding calls return nothing. Their mistakes come out of [Container.Inject], [Get]
// and [Container.Check]. One error lists every fault, with the field, the file and
// line of the bindings involved, and any near miss. [errors.Is] and [errors.As] see
// through it to the errors of constructors.
//
// # Concurrency
//
// Every call is safe for concurrent use, and a constructor may call the container.
// A binding may be added at any time; what is built keeps what it was given. Once a
// container has filled a type, filling it again takes no lock and allocates nothing
// but nil embedded pointers.
package di
