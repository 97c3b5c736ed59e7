// PowerShell's short names for its cmdlets.

const ALIASES = `
  remove-item ri rm rmdir rd del erase, copy-item cpi cp copy, move-item mi mv move, rename-item rni ren, new-item ni,
  get-childitem gci ls dir, get-item gi, get-content gc cat type, add-content ac, clear-content clc, set-item si,
  clear-item cli, invoke-item ii, set-location sl cd chdir, push-location pushd, pop-location popd, get-location gl pwd,
  resolve-path rvpa, convert-path cvpa, get-itemproperty gp, set-itemproperty sp, remove-itemproperty rp,
  clear-itemproperty clp, rename-itemproperty rnp, select-string sls, foreach-object foreach %, where-object where ?,
  select-object select, sort-object sort, group-object group, measure-object measure, compare-object compare diff,
  tee-object tee, get-unique gu, format-table ft, format-list fl, format-wide fw, format-hex fhx, out-host oh,
  write-output echo write, get-member gm, get-command gcm, import-module ipmo, import-csv ipcsv, export-csv epcsv,
  set-variable set sv, new-variable nv, get-variable gv, remove-variable rv, clear-variable clv, set-alias sal,
  new-alias nal, invoke-expression iex, invoke-command icm, start-job sajb, invoke-webrequest iwr curl wget,
  invoke-restmethod irm, start-process saps start, get-process gps ps, stop-process spps kill, start-sleep sleep,
  get-service gsv, stop-service spsv, start-service sasv, get-ciminstance gcim, get-wmiobject gwmi,
  remove-ciminstance rcim, remove-wmiobject rwmi, new-psdrive ndr, clear-host cls clear, mkdir md`;

export const CMDLET_OF: ReadonlyMap<string, string> = new Map(
  ALIASES.split(',').flatMap((row) => {
    const [cmdlet = '', ...aliases] = row.trim().split(/\s+/);
    return aliases.map((alias) => [alias, cmdlet] as const);
  }),
);
