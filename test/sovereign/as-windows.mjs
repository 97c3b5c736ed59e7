// Loaded before one of our commands, this makes it take the system for Windows. Each named pipe becomes a Unix socket in
// the folder PIPES, where anything may open it or take its name. On Windows itself it changes nothing.
import childProcess from 'node:child_process';
import net from 'node:net';

const { PIPES, NODE_OPTIONS } = process.env;

if (process.platform !== 'win32') {
  Object.defineProperty(process, 'platform', { value: 'win32' });
  const standIn = (name) => (/^\\\\\.\\pipe\\/.test(name) ? `${PIPES}/${name.slice(-16)}` : name);
  const [{ connect }, { listen }, { spawn }] = [net, net.Server.prototype, childProcess];
  net.connect = (name, ...rest) => connect(standIn(name), ...rest);
  net.Server.prototype.listen = function (name, ...rest) {
    return listen.call(this, standIn(name), ...rest);
  };
  // A Swordsman on demand is given few variables.
  childProcess.spawn = (program, args, options) =>
    spawn(program, args, { ...options, env: { ...options.env, PIPES, NODE_OPTIONS } });
}
