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
// [Get] fetches one value by type. [Factory] wires a struct once and hands out
// copies, for values made in an inner loop.
//
// # Finding a binding
//
// A field tagged `inject:""` takes the binding of its name; failing that, of its
// exact type; failing that, the one by-type binding assignable to it. Names match
// in any letter case. Two assignable bindings, a name of the wrong type, and no
// binding at all are faults. The option "optional", or [Lenient] for all fields,
// excuses a missing binding, never a failing one. Injection overwrites a default,
// and nil can be bound like any value.
//
// Embedded structs need no tag: by value or pointer, exported or not, at any
// depth, shadowed fields included. A nil embedded pointer is allocated if
// something under it is tagged. An embedded pointer to a type that encloses it is
// not followed.
//
// # Constructors
//
// [Provide] binds a function that is called when its result is first needed, and
// only once. Its parameters are found by type; to ask by name, it takes a struct
// with tagged fields. An error or a panic becomes a fault of the call that needed
// it. [Container.Close] closes what constructors built, dependents first.
//
// A bound or provided pointer to a struct has its own tagged fields filled, once.
// A bound value is judged by its dynamic type, a constructor's result by its
// declared type. Such structs may need each other in a cycle. A constructor is
// only ever handed finished values, so a cycle through a parameter is a fault. A
// struct bound by value is not filled; one whose tagged fields are all zero is a fault.
//
// # Overriding
//
// Binding a name or a type twice in one container is a fault. To override, bind
// it again in a [Container.Child]. Through the child, everything that depends on
// the override sees it: such a provided value is built again, and such a bound
// struct is copied, as it was before it was first filled. The rest is shared with
// the parent. A child costs one small allocation, so make one for each test,
// request or task.
//
// A binding may be added at any time, but a value that a container has already
// built keeps what it was given.
//
// # Faults
//
// Binding calls return nothing. Their mistakes come out of [Container.Inject],
// [Get] and [Container.Check], whether or not the binding is needed. One error
// lists every fault, with the field, what was looked for, the file and line of the
// bindings involved, and any near miss. [errors.Is] and [errors.As] see through it
// to the errors of constructors. A failed Inject changes no target.
//
// # Concurrency
//
// Every call is safe for concurrent use, and there is no global container. Once a
// container has filled a type, filling it again takes no lock and allocates
// nothing but nil embedded pointers. A constructor may call the container, but as
// with [sync.Once], asking for its own result would wait for ever.
//
// # Frameworks
//
// Code that lays out containers for others can list a container's bindings
// ([Container.Bindings]), move them to another ([Container.Adopt]), keep shared
// values from seeing a child ([Isolated]), give each field its own value
// ([ProvideEach]), and show what fills what ([Container.Explain]).
package di
