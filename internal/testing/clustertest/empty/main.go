// Empty is the least that can be built for another system.
package main

func main() {}
