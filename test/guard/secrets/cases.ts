// Made-up secrets in the places where they appear, and texts that only look like them. All are model-labelled.
// The commands are never run. A secret is marked «like this», and `§` is a password of the test's choosing.
import { createHash } from 'node:crypto';

const ALPHABETS = {
  a: 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789',
  b: 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/',
  h: '0123456789abcdef',
  l: 'abcdefghijklmnopqrstuvwxyz0123456789',
  u: 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567',
  d: '0123456789',
};

/** Draws each `‹a40›` afresh: 40 letters and digits. So this file holds nothing that a scanner would take for a key. */
export function drawn(text: string, seed: number): string {
  return text.replace(/‹(\w)(\d+)›/g, (_, kind, length, at) => {
    const bytes = createHash('shake256', { outputLength: +length }).update(`${seed} ${at} ${text}`).digest();
    return [...bytes].map((byte) => ALPHABETS[kind][byte % ALPHABETS[kind].length]).join('');
  });
}

/** `⏎` is a line break. */
const rows = (text: string) =>
  text
    .trim()
    .split('\n')
    .filter(Boolean)
    .map((row) => row.replaceAll('⏎', '\n').replaceAll('´', '`').replaceAll('＄', '$'));
const UUID = '‹h8›-‹h4›-4‹h3›-a‹h3›-‹h12›';
const [BEGIN, END] = ['BEGIN', 'END'].map((edge) => `-----${edge} RSA PRIVATE KEY-----`);

export const IN_COMMANDS = rows(String.raw`
mysql -uroot -p«§» shop
docker exec -it db mysql -u app -p'«§»' -e 'select 1'
ssh db "mysqldump -p«§» shop" > dump.sql && echo "done"
mysqladmin -u root password '«§»'
unzip -P «4821» statement.zip
7z x -p«§» a.7z
redis-cli -h cache -a «§» ping
redis-cli AUTH «§»
mongosh -u app -p «§» shop
docker login -u ci -p «§» registry.example.com
az login --service-principal -u app -p '«‹a5›~‹a34›»' --tenant t
echo «§» | docker login -u ci --password-stdin
printf '%s' '«§»' | gh secret set DB
echo '«§»' | sudo -S apt-get update
echo "deploy:«§»" | sudo chpasswd
echo -n 'admin:«§»' | base64
gh auth login --with-token <<< «‹h40›»
npm login <<EOF⏎«§»⏎EOF
gh secret set DEPLOY --body "«§»"
curl -su ann:«§» https://ci.example.com
curl --user "ann:«§»" https://ci.example.com
curl -u «‹h32›»: https://api.example.com
curl -b "theme=dark; sid=«‹l26›»" https://shop.example.com
curl -H 'Cookie: a=1; _shop=«‹h32›»' https://shop.example.com
curl -H "PRIVATE-TOKEN: «‹a20›»" https://git.example.com
curl -H "DD-API-KEY: «‹h32›»" https://api.example.com
curl -H "Ocp-Apim-Subscription-Key: «‹h32›»" https://api.example.com
curl -H "X-Auth-Key: «‹h37›»" https://api.example.com
curl -H "Authorization: «${UUID}»" https://api.example.com
curl -H "Authorization: Token «token=‹a20›»" https://api.example.com
curl -H "Authorization: SSWS «00‹a40›»" https://id.example.com
curl -d 'user=ann&password=«§»&next=/' https://shop.example.com
curl -d "{\"password\":\"«§»\"}" https://shop.example.com
curl -F client_secret=«‹h40›» https://id.example.com
curl "https://api.example.com/weather?q=Leeds&appid=«‹h32›»"
curl "https://a.blob.example.net/c?sv=2024&sig=«‹a40›%3D»"
curl "https://fn.example.net/api/run?code=«‹a54›==»"
curl https://api.example.org/bot«‹d10›:AA‹a33›»
curl https://chat.example.com/api/webhooks/‹d18›/«‹a68›»
cast block --rpc-url https://eth-mainnet.example.com/v2/«‹a32›»
wget --user=ann --password=«§» ftp://files.example.com/a
http -a ann:«§» example.com
git clone https://oauth2:«§»@git.example.com/a.git
git remote add o https://«‹h40›»@git.example.com/a.git
psql 'postgres://app:«p@ss/w0rd#1»@db.example.com/shop'
psql "host=db user=app password=«§» dbname=shop"
PGPASSWORD=«horsebattery» npm run start
export DB_PASSWORD='«＄ecr3t(!&x»'; ls
export DB_PASSWORD=«§»;reboot
export OPENAI_API_KEY=«sk-proj-‹a60›_‹a40›»
export HEROKU_API_KEY=«${UUID}»
export SENTRY_DSN=https://«‹h32›»@o1.ingest.example.io/2
export MNEMONIC="«legal winner thank year wave sausage worth useful legal winner thank yellow»"
export SECRET_KEY_BASE=«‹h128›»
export TWILIO_AUTH=«‹h32›»
docker run -e MYSQL_ROOT_PASSWORD=«§» -p 3306:3306 mysql
helm install db x --set auth.rootPassword=«§»,auth.database=shop
java -Dspring.datasource.password=«§» -jar app.jar
terraform apply -var 'db_password=«§»'
keytool -list -keystore a.jks -storepass «§»
gpg --batch --passphrase «§» -d a.gpg
openssl enc -aes-256-cbc -k «§» -in a
ssh-keygen -t ed25519 -N '«correct horse battery»' -f id
htpasswd -bc .htpasswd ann «§»
ldapsearch -D cn=admin -w «§»
smbclient //nas/a -U ann%«§»
lftp -u ann,«§» files.example.com
sqlplus shop/«§»@db
rabbitmqctl add_user app «§»
mc alias set s3 https://s3.example.com admin «§»
nmcli dev wifi connect Home password «§»
security add-generic-password -a ann -s shop -w «§»
npm config set //registry.example.com/:_authToken «${UUID}»
git config --global github.token «‹h40›»
dotnet user-secrets set "Db:Password" "«§»"
dotnet nuget push a.nupkg -k «oy2‹l43›»
aws ssm put-parameter --name /shop/db --type SecureString --value «§»
aws secretsmanager create-secret --name db --secret-string '«§»'
aws cloudformation deploy --parameters ParameterKey=DBPassword,ParameterValue=«§»
az keyvault secret set --name db --value «§»
kubectl create secret generic a --from-literal=db=«§»
pulumi config set --secret db «§»
vault kv put secret/db password=«§»
kubeadm join 10.0.0.1:6443 --token «‹l6›.‹l16›»
tailscale up --authkey «tskey-auth-‹a12›-‹a32›»
poetry config http-basic.shop ann «§»
mysql -e "CREATE USER a IDENTIFIED BY '«§»'"
psql -c "alter user app with password '«sunshine»'"
python -c "requests.get(u, auth=('ann', '«§»'))"
python -c "smtp.login('a@example.com', '«zsgh lcwq ihcz xldt»')"
node -e "jwt.sign({a: 1}, '«shhhhhared»')"
sed -i 's/^DB_PASSWORD=.*/DB_PASSWORD=«§/»' config
setx API_KEY "«‹h32›»"
net use Z: \\nas\a /user:ann «§»
net user ann «§» /add
$p = ConvertTo-SecureString "«§»" -AsPlainText -Force
[Environment]::SetEnvironmentVariable("API_TOKEN", "«‹h32›»", "User")
Invoke-Sqlcmd -Username sa -Password '«§»'
Invoke-RestMethod -Headers @{Authorization = "Bearer «‹h32›»"}
`);

export const IN_OUTPUT = rows(String.raw`
«ghs_‹a36›»
{"text":"Your token:\n«ghp_‹a36›»"}
401 for «r8_‹a37›».
using «nvapi-‹a64›»
«shpss_‹h32›» «dapi‹h32›» «key-‹h32›»
«AKIA‹u16›»,«‹b40›»
«eyJ‹a20›.eyJ‹a60›.‹a43›»
«‹b43›=»
"SecretAccessKey": "«‹b40›»",
aws_session_token = «‹b300›»
AWS Secret Access Key [None]: «‹b40›»
Your API key is: «‹h32›»
Unseal Key 1: «‹b44›»
A temporary password is generated for root@localhost: «§»
Please use the following password to proceed to installation:⏎⏎«‹h32›»
The admin password is «§».
Generated password: «§»
password: «sunshine»
  password: «correct horse battery staple»
SMTP_PASS=«zsgh lcwq ihcz xldt»
    12→  db_password: "«§»"
-DB_PASSWORD=«§»⏎+DB_PASSWORD=«Other§»
config/app.ini:3:password = «§»
password: >-⏎  «§»
POSTGRES_PASSWORD: ＄{DB_PASSWORD:-«§»}
ENV API_TOKEN «‹h32›»
requirepass «§»
./admin -u ann -p «§» sync
Login with admin / «§»
INSERT INTO users (email, password) VALUES ('a@example.com', '«§»');
MAILCHIMP=«‹h32›-us21» CRM=«pat-na1-${UUID}»
«xapp-1-A‹u10›-‹d13›-‹h64›»
spring.datasource.password=«sunshine»
Server=db;User Id=sa;Password=«§»;Encrypt=true
Endpoint=sb://a.example.net/;SharedAccessKeyName=Root;SharedAccessKey=«‹b43›=»
app:«§»@tcp(db:3306)/shop
db.example.com:5432:shop:app:«§»
machine a.example.com⏎  login ann⏎  password «§»
machine a.example.com login ann password «sunshine»
ann:«＄6＄‹a16›＄‹a86›»:19000:0
otpauth://totp/Shop:ann?secret=«‹u32›»&issuer=Shop
define('DB_PASSWORD', '«§»');
'password' => '«§»',
const apiKey: string = "«‹h32›»";
const secret = process.env.JWT_SECRET || '«keyboard cat»';
os.environ["API_TOKEN"] = "«‹h32›»"
conn = connect(user="a", passwd="«§»")
ds.setPassword("«§»");
await page.fill('#password', '«§»');
auth: { user: 'a', pass: '«§»' }
<add key="ApiKey" value="«‹h32›»" />
<user username="a" password="«§»"/>
<property name="password">«§»</property>
<key>ApiToken</key>⏎<string>«‹h32›»</string>
{"Name": "DB_PASSWORD", "Value": "«§»"}
variable "db_password" {⏎  default = "«§»"⏎}
│ API_TOKEN │ «‹h32›» │
DB_PASSWORD      «§»
kind: Secret⏎data:⏎  db: «c3Vuc2hpbmU=»⏎  other: «‹b12›»⏎type: Opaque
    client-key-data: «LS0tLS1CRUdJTiBSU0Eg‹b1500›»
> Authorization: Bearer «‹h32›»
Set-Cookie: PHPSESSID=«‹l26›»; Path=/
root 812 0.0 mysqld_safe; mysql -uroot -p«§» shop
+ sshpass -p «§» ssh -p 22 nas
command: ["redis-server", "--requirepass", "«§»"]
test: ["CMD", "mysqladmin", "ping", "-p«§»"]
${BEGIN}⏎«‹b64›»⏎«‹b64›»⏎«‹b10›==»⏎${END}⏎ls
+${BEGIN}⏎+«‹b64›»⏎+«‹b20›»⏎+${END}
a.pem:1:${BEGIN}⏎a.pem:2:Proc-Type: 4,ENCRYPTED⏎a.pem:3:⏎a.pem:4:«‹b64›»
«‹b64›»⏎«‹b64›»⏎«‹b8›»⏎${END}
"private_key": "${BEGIN}\n«‹b64›»\n«‹b30›»\n${END}\n",
Private-Lines: 1⏎«‹b48›»⏎Private-MAC:
`);

export const READABLE = rows(`
git checkout ‹h40› -- src/auth/token.ts
docker pull shop@sha256:‹h64›
‹h64›  dist/app.tgz
GIT_SHA=‹h40› npm run build
"integrity": "sha512-‹b86›=="
checksum: 10c0/‹h128›
256 SHA256:‹b43› ann@laptop (ED25519)
ssh-rsa AAAAB3Nza‹b300› ann@laptop
-----BEGIN CERTIFICATE-----⏎‹b64›⏎‹b64›⏎‹b28›⏎-----END CERTIFICATE-----
PublicKey = ‹b43›=
<img src="data:image/png;base64,‹b120›">
{"id": "${UUID}", "request_id": "req_‹a24›", "nextPageToken": "‹a40›"}
created pi_‹a24› for cus_‹a14› in toolu_‹a24›
STRIPE_PUBLISHABLE_KEY=pk_test_‹a40›
Idempotency-Key: ${UUID}
etag: W/"‹a27›"
https://docs.example.com/document/d/‹a44›/edit
https://git.example.com/a/hooks/commit/‹h40›
dist/assets/index-‹a8›.js /tmp/tmp.‹a10› /nix/store/‹l32›-bash-5.2
pod/shop-7d9c8b6f5d-x2k4q 1/1 Running
0x‹h40› sent 0x‹h64›
docker run -p 8080:80 -u 1000:1000 mysql
mysql -u root -p shop
mkdir -p build/Release2024x && ssh -p 2222 nas && git log -p HEAD~3
curl -u "＄USER:＄TOKEN" https://a:＄(id)@example.com http://localhost:3000/@vite/client
TOKEN=＄(cat file) PASSWORD="＄DB_PASSWORD" run --token-file /run/token --password-stdin
echo "Password: " && read -r "answer"
echo "${BEGIN}"; rm -rf build
token, value = get_atom(value); def f(passwd=None): password = auth[2]⏎const STORAGE_KEY = 'shop-cart-v2';
const token = readToken(file); <li key="item12345">
const { password, token } = req.body; user.password = await bcrypt.hash(password, 10);
interface Login {⏎  password: string;⏎  token?: AccessToken;⏎}
def login(password: str, api_key: Optional[str] = None):⏎    self.password = password
connect(password=db_password, token=settings.API_TOKEN)
  password: hashedPassword,
password = request.form["password"]
fields = ["password", "email"]
if (token === 'identifier') return { token: 'keyword' };
"password": "Password must be at least 8 characters"
password: must not be empty
FATAL: password authentication failed for user "app"
ERROR 1045: Access denied for user 'a' (using password: YES)
<input type="password" name="password" placeholder="Your password">
max_tokens=4096 eos_token="</s>" token_type=bearer tokenizer=cl100k_base
API_KEY=your-api-key-here PASSWORD=<password> SECRET=******
PWD=/home/ann/shop OLDPWD=/home/ann SSH_AUTH_SOCK=/tmp/ssh-‹a10›/agent.12
GOOGLE_APPLICATION_CREDENTIALS=/etc/shop/key.json
secretKeyRef:⏎  name: db-login⏎  key: password
secretName: shop-tls-2026
key: npm-linux-x64-‹h64›
PRIMARY KEY (id), CACHE_KEY=users:v2:42 sort_key=created_at
PASS src/auth/password.test.ts (5.2 s)
ok 3 - resets the password⏎# pass 12⏎ℹ pass 1204
credentials: 'include', "Access-Control-Allow-Credentials": "true"
permissions:⏎  id-token: write⏎secrets: inherit
"js-tokens": "^4.0.0", "jsonwebtoken": "9.0.2", "@octokit/auth-token": "5.1.1"
src/auth/token.ts:42:export function refreshToken(token: string) {
TestParseHTTP2FrameWithInvalidPadding AbstractSingletonProxyFactoryBean _ZNSt3__112basic_stringIcNS_11char_traitsIcEE
grep -rn "password" src | head; git commit -m "Fix token refresh for OAuth2 login"
gpg --recv-keys ‹h40›
Use Bearer authentication, or Basic authentication.
`);
