// Jest's environment for Node, with an ordinary global object. In a context of the usual kind each use of a global, such
// as `Math`, goes through an interceptor, which makes the tests far slower.
import vm from "node:vm";
import { TestEnvironment } from "jest-environment-node";

export default class extends TestEnvironment {
  constructor(...args) {
    const { createContext } = vm;
    vm.createContext = () => createContext(vm.constants.DONT_CONTEXTIFY);
    try {
      super(...args);
    } finally {
      vm.createContext = createContext;
    }
  }
}
