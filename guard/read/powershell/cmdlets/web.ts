// Cmdlets that fetch and send. Each is read as the `curl` command that would do the same.
import { UNKNOWN } from '../../marks.ts';
import { pathOf, readFiles } from '../../windows/files.ts';
import { type Bound, type Cmdlet, given } from '../binding.ts';
import { isKind, itemsOf, linesOf, textsOf, type Value } from '../values.ts';

function request(call: Bound): Value {
  const { scope, values } = call;
  const fields = itemsOf(values.get('body') ?? call.input ?? []);
  // In a form, a file stands for its content.
  const attached = fields.filter(isKind('table')).flatMap(({ entries }) => [...entries.values()].flat());
  const uploads = [...given(call, 'infile'), ...textsOf(attached.filter(isKind('file')))];
  const words = [
    ...given(call, 'uri'),
    ...given(call, 'method').flatMap((method) => ['-X', method]),
    ...(fields.length > 0 ? ['--data-raw', linesOf(fields)] : []),
    ...uploads.flatMap((path) => ['-T', pathOf(scope, path)]),
    ...given(call, 'outfile').flatMap((path) => ['-o', pathOf(scope, path)]),
  ];
  return [scope.reading.run(['curl', ...words], scope, '')];
}

function mail(call: Bound): void {
  const content = given(call, 'body').join('') + readFiles(call.scope, given(call, 'attachments'));
  call.scope.reading.run(['sendmail'], call.scope, content || UNKNOWN);
}

export const WEB_CMDLETS: Record<string, Cmdlet> = {
  'invoke-webrequest invoke-restmethod': {
    positional: 'uri',
    switches: 'usebasicparsing usedefaultcredentials skipcertificatecheck skiphttperrorcheck passthru',
    valued: `method custommethod=method body form=body infile outfile headers contenttype timeoutsec useragent credential
      websession sessionvariable maximumredirection maximumretrycount retryintervalsec proxy token authentication`,
    run: request,
  },
  'start-bitstransfer': { positional: 'uri outfile', valued: 'source=uri destination=outfile', run: request },
  'send-mailmessage': { valued: 'to from subject body attachments smtpserver', run: mail },
};
